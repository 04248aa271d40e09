package claude

import (
	"bytes"
	"path"
	"regexp"
	"slices"

	"memsync/scan"
)

// CopiesTitle is the title of the copies' index, and of the link to it.
const CopiesTitle = "Notes from other agents"

// Pointer returns the line that leads to the copies' index of that name.
// topics is one line with no full stop. The line carries their hash, which
// tells memsync's words from any that are added later.
func Pointer(name, topics string) string {
	return "- [" + CopiesTitle + "](" + CopiesDir + "/" + name + ")" + hookFor(topics)
}

const hookLead = " — kept by memsync ("

func hookFor(topics string) string {
	return hookLead + digest([]byte(topics), nil)[:6] + "); read it for: " + topics + "."
}

var pointerPattern = scan.LazyRegexp(`(\[` + CopiesTitle + `\]\(` + CopiesDir + `/` + CopiesIndexStem + `[+\d]*\.md\))?` +
	`(` + regexp.QuoteMeta(hookLead) + `\w+\); read it for: ([^.]*)\.)(?:[.,;:]*(?:[ \t]+|$))?`)

// WithPointer returns index with pointer as its first line, below any
// frontmatter, in place of an earlier one. Where a line that is not memsync's
// does the pointer's job instead, index stays as it is.
func WithPointer(index []byte, pointer string) []byte {
	own, hadPointer := strip(index)
	if !hadPointer && PointerTarget(index) == PointerTarget([]byte(pointer)) {
		return index
	}
	at := bodyStart(own)
	return slices.Concat(own[:at], []byte(pointer+lineEnd(own)), own[at:])
}

// StripPointer returns index without what is provably memsync's. Words that
// were added to the pointer's line stay, and so does every byte of other lines.
func StripPointer(index []byte) []byte {
	own, _ := strip(index)
	return own
}

// strip also reports whether it took out a whole pointer, with its link.
func strip(index []byte) (own []byte, whole bool) {
	if !bytes.Contains(index, []byte(hookLead)) {
		return index, false
	}
	own = make([]byte, 0, len(index))
	copied := 0
	for _, line := range loadedLines(index) {
		text := bytes.TrimRight(line.text, "\r\n")
		if line.code || !bytes.Contains(text, []byte(hookLead)) {
			continue
		}
		rest := pointerPattern().ReplaceAllFunc(text, func(match []byte) []byte {
			parts := pointerPattern().FindSubmatch(match)
			link, hook, topics := parts[1], parts[2], parts[3]
			switch {
			case string(hook) != hookFor(string(topics)):
				return match
			case link == nil:
				return match[len(hook):]
			}
			whole = true
			return nil
		})
		own, copied = append(own, index[copied:line.start]...), line.start+len(line.text)
		if len(bytes.Trim(rest, "-*+ \t")) > 0 {
			own = append(append(own, rest...), line.text[len(text):]...)
		}
	}
	return append(own, index[copied:]...), whole
}

// PointerTarget returns the relative path of the first link to an index of the
// copies, whoever wrote it, or "" when Claude Code will see none in index.
func PointerTarget(index []byte) string {
	for _, line := range loadedLines(index) {
		if line.code || !bytes.Contains(line.text, []byte(CopiesDir+"/"+CopiesIndexStem)) {
			continue
		}
		for _, link := range linksIn(line.text, line.number) {
			if path.Dir(link.Path) != CopiesDir || !isCopiesIndex(path.Base(link.Path)) {
				continue
			}
			if FirstUnseenLine(index[:line.start+len(line.text)]) > 0 {
				return ""
			}
			return link.Path
		}
	}
	return ""
}
