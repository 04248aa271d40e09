package codex

import (
	"fmt"

	"memsync/scan"
)

// StrayCopy is why a copy of one of Codex's own files is skipped.
const StrayCopy scan.Cause = "stray-copy"

// projectShapes are lines that mark the files which hold projects' knowledge.
// They also match as a diff quotes them.
var projectShapes = []struct {
	name  string
	marks func(text string) bool
}{
	{"raw_memories.md", hasLine(`#+ +(raw memories\s*$|thread \x60?[0-9a-f]{8}-)|rollout_summary_file:`)},
	{handbookFile, hasLine(`#+ +\**task[ _-]?group\b\**[ \d]*[:：.–—-]|[-* ]*applies_to\W+cwd`)},
	{summaryFile, hasLine(`#+ +\W*(what(.?s| is) in memory|older memory topics)\W*$`)},
	{"a rollout summary", hasLine(`rollout_path:|thread_id:.*\n(.+\n)*?[+-]?cwd:`)},
}

func hasLine(pattern string) func(string) bool {
	compiled := scan.LazyRegexp(`(?im)^[+-]?(?:` + pattern + `)`)
	return func(text string) bool { return compiled().MatchString(text) }
}

// strayCopy rejects a would-be user-wide note that has the shape of a file
// which must not reach every project, as MEMORY.bak.md has.
func strayCopy(raw []byte) error {
	text := textOf(raw)
	for _, shape := range projectShapes {
		if shape.marks(text) {
			return &scan.SkipError{Cause: StrayCopy, Reason: fmt.Sprintf(
				"looks like a copy of %s, whose projects' notes must not become user-wide; move it out of Codex's memory", shape.name)}
		}
	}
	return nil
}
