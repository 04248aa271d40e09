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
		if !line.code && isPointer(line.text) {
			own = append(own, index[copied:line.start]...)
			copied = line.start + len(line.text)
		}
	}
	return append(own, index[copied:]...)
}

// HasPointer reports whether the pointer is where [WithPointer] puts it.
func HasPointer(index []byte) bool {
	first, _, _ := bytes.Cut(index[bodyStart(index):], []byte("\n"))
	return isPointer(first)
}

// isPointer goes by the link's target, since Claude may reword the line. A
// line that has other links, or leads with words, is the user's.
func isPointer(line []byte) bool {
	if !bytes.HasPrefix(bytes.TrimLeft(line, "-*+ \t"), []byte("[")) || !bytes.Contains(line, []byte(CopiesDir+"/"+CopiesIndexStem)) {
		return false
	}
	links := linksIn(line, 0)
	return len(links) == 1 && path.Dir(links[0].Path) == CopiesDir && isCopiesIndex(path.Base(links[0].Path))
}
