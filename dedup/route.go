package dedup

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"memsync/scan"
	"memsync/scan/project"
	"memsync/sink"
)

// A Filter selects projects and notes by glob. An empty include list takes
// all, and an exclusion wins. Letter case does not matter.
type Filter struct {
	IncludeProjects []string `toml:"include_projects"`
	ExcludeProjects []string `toml:"exclude_projects"`
	IncludeNotes    []string `toml:"include_notes"`
	ExcludeNotes    []string `toml:"exclude_notes"`
}

// takesProject matches a project by its path, remote or name, or a folder above it.
func (f *Filter) takesProject(p project.Project) bool {
	return selects(f.IncludeProjects, f.ExcludeProjects, filepath.ToSlash(p.Path), p.Remote, p.Name)
}

// takesNote matches a note by its path in the folder, its file name, or a folder above it.
func (f *Filter) takesNote(key string) bool {
	return selects(f.IncludeNotes, f.ExcludeNotes, key, path.Base(key))
}

func selects(include, exclude []string, names ...string) bool {
	return (len(include) == 0 || matchesAny(include, names)) && !matchesAny(exclude, names)
}

func matchesAny(globs, names []string) bool {
	fold := func(text string) string { return strings.ToLower(norm.NFC.String(text)) }
	for _, glob := range globs {
		glob = strings.TrimSuffix(fold(glob), "/")
		for _, name := range names {
			name = fold(name)
			if name != "" && (doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)) {
				return true
			}
		}
	}
	return false
}

// A Route says which notes go to one destination.
type Route struct {
	sink.Traits
	// Filters must all take a note.
	Filters []Filter
	// Marks says that the destination is a [sink.Marker].
	Marks bool
}

// TakesFolder is false where no note may go, whatever the filters say: a note
// never returns to the harness and machine that it came from.
func (r *Route) TakesFolder(folder *scan.Folder) bool {
	if folder.Origin.Machine != "" {
		return !r.OwnNotesOnly
	}
	return r.Harness == "" || r.Harness != folder.Origin.Harness
}

const (
	reasonAmbiguous = "several projects share its folder; settle it with `memsync relink`"
	reasonExcluded  = "excluded by the configuration"
)

// refusals returns for each record why it may not go, or "".
func (r *Route) refusals(ledger *Ledger) []string {
	byProject := make([]string, len(ledger.Projects))
	for i, p := range ledger.Projects {
		if p.Ambiguous && !r.Archive {
			byProject[i] = reasonAmbiguous
		} else if slices.ContainsFunc(r.Filters, func(f Filter) bool { return !f.takesProject(p) }) {
			byProject[i] = reasonExcluded
		}
	}
	reasons := make([]string, len(ledger.Records))
	hidesNotes := false
	for i := range ledger.Records {
		record := &ledger.Records[i]
		reasons[i] = byProject[record.Project]
		if reasons[i] == "" && slices.ContainsFunc(r.Filters, func(f Filter) bool { return !f.takesNote(record.Key) }) {
			reasons[i] = reasonExcluded
			hidesNotes = hidesNotes || !record.State.IsTombstone()
		}
	}
	// An index line would give away the title and gist of an excluded note.
	for i := range ledger.Records {
		if hidesNotes && !r.Archive && ledger.Records[i].Index {
			reasons[i] = reasonExcluded
		}
	}
	return reasons
}
