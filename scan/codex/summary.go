package codex

import (
	"cmp"
	"slices"
	"strings"

	"memsync/scan"
)

var (
	indexTitle = scan.LazyRegexp(`(?i)^\W*(what(.?s| is) in memory|older memory topics)`)
	// indexEntry finds the index's lines under a heading of the model's own.
	indexEntry = scan.LazyRegexp(`(?im)\bcwd=|\bthread_id=|rollout_summaries/|^\s*- (desc|learnings):`)
)

func isIndexTitle(title string) bool { return indexTitle().MatchString(title) }

// sectionType returns the type of note for one of the summary's usual sections.
func sectionType(title string) string {
	switch slug(title) {
	case "user-profile", "user-preferences":
		return "user"
	case "general-tips":
		return "reference"
	}
	return ""
}

func isSummaryTitle(title string) bool { return sectionType(title) != "" || isIndexTitle(title) }

func splitSummary(text string) []Section { return split(text, 2, isSummaryTitle) }

// summary returns the user-wide sections of memory_summary.md. The index is
// left out, since it describes every project.
func (r *reader) summary(file scan.Document) []scan.Document {
	sections := splitSummary(r.splittable(file.Raw))
	if !slices.ContainsFunc(sections, func(s Section) bool { return isSummaryTitle(s.Title) }) {
		file.Err = strayCopy(file.Raw)
		return []scan.Document{file}
	}
	var docs []scan.Document
	cutter := cutter{file: file, dir: "memory_summary", seen: map[string]int{}}
	pastIndex := false
	for _, section := range sections {
		noteType := sectionType(section.Title)
		if isIndexTitle(section.Title) || pastIndex && noteType == "" && indexEntry().MatchString(section.Text) {
			pastIndex = true
			continue
		}
		if section.Problem() == nil {
			section.Text = withoutImports(section.Text)
		}
		if section.hasContent() {
			doc := cutter.cut(section, cmp.Or(r.maskedTitle(section), "Memory summary"))
			doc.Type = noteType
			docs = append(docs, doc)
		}
	}
	return docs
}

// withoutImports drops the bullets that Codex marked as another agent's.
func withoutImports(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "- ") || !citesImport(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
