package claude

import (
	"bytes"
	"path"
	"slices"
)

// WithPointer returns index with pointer as its first line, below any
// frontmatter, and no other pointer. [StripPointer] gives the same bytes for
// the result as for index.
func WithPointer(index []byte, pointer string) []byte {
	own := StripPointer(index)
	at := bodyStart(own)
	return slices.Concat(own[:at], []byte(pointer+lineEnd(own)), own[at:])
}

// StripPointer returns index without memsync's pointer line. Every other byte stays.
func StripPointer(index []byte) []byte {
	if !bytes.Contains(index, []byte(CopiesDir+"/"+CopiesIndexStem)) {
		return index
	}
	own := make([]byte, 0, len(index))
	copied := 0
	for _, line := range loadedLines(index) {
		if line.pointsTo() != "" {
			own = append(own, index[copied:line.start]...)
			copied = line.start + len(line.text)
		}
	}
	return append(own, index[copied:]...)
}

// PointerTarget returns the relative path that the pointer leads to, or "" when
// Claude Code will see no pointer in index.
func PointerTarget(index []byte) string {
	for _, line := range loadedLines(index) {
		if target := line.pointsTo(); target != "" {
			if FirstUnseenLine(index[:line.start+len(line.text)]) > 0 {
				break
			}
			return target
		}
	}
	return ""
}

// pointsTo returns the target of a pointer, or "" for any other line. It goes
// by the link, since Claude may reword the line. A line that has other links,
// or leads with words, is the user's.
func (l indexLine) pointsTo() string {
	if l.code || !bytes.Contains(l.text, []byte(CopiesDir+"/"+CopiesIndexStem)) || !bytes.HasPrefix(bytes.TrimLeft(l.text, "-*+ \t"), []byte("[")) {
		return ""
	}
	links := linksIn(l.text, l.number)
	if len(links) != 1 || path.Dir(links[0].Path) != CopiesDir || !isCopiesIndex(path.Base(links[0].Path)) {
		return ""
	}
	return links[0].Path
}
