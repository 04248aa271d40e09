package dedup

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"memsync/scan"
	"memsync/scan/claude"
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

func (f *Filter) takesProject(p project.Project) bool {
	matches := func(glob string) bool { return MatchesProject(glob, p) }
	mayMatch := func(glob string) bool { return matches(glob) || p.Path == "" && mayBeBelow(p.Name, glob) }
	return includes(f.IncludeProjects, matches) && !slices.ContainsFunc(f.ExcludeProjects, mayMatch)
}

func (f *Filter) takesNote(ledger *Ledger, record *Record) bool {
	matches := func(glob string) bool { return MatchesNote(glob, ledger, record) }
	return includes(f.IncludeNotes, matches) && !slices.ContainsFunc(f.ExcludeNotes, matches)
}

func includes(globs []string, matches func(glob string) bool) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, matches)
}

// MatchesProject matches a glob with a project's path, its folder's name, its remote and its name.
func MatchesProject(glob string, p project.Project) bool {
	root := filepath.ToSlash(p.Path)
	return matchesAny(glob, root, root[strings.LastIndex(root, "/")+1:], p.Remote, p.Name)
}

// MatchesNote matches a glob with a note's path in its folder and its file name, or else its whole path.
func MatchesNote(glob string, ledger *Ledger, record *Record) bool {
	if filepath.IsAbs(glob) {
		return matchesAny(glob, filepath.ToSlash(ledger.Abs(record.File)))
	}
	return matchesAny(glob, record.Key, path.Base(record.Key))
}

// mayBeBelow reports whether a Claude folder whose path is unknown has the name of one at or below a path.
func mayBeBelow(folder, glob string) bool {
	dir, _, _ := strings.Cut(glob, "*")
	return filepath.IsAbs(dir) && len(dir) > 1 && strings.HasPrefix(folder+"-", claude.Encode(filepath.Clean(dir))+"-")
}

// matchesAny reports whether a glob matches one of the names, or a folder above one.
func matchesAny(glob string, names ...string) bool {
	fold := func(text string) string { return strings.ToLower(norm.NFC.String(text)) }
	glob = strings.TrimSuffix(fold(glob), "/")
	return slices.ContainsFunc(names, func(name string) bool {
		name = fold(name)
		return name != "" && (doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name))
	})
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

// takesAsNote is false for an index, unless the destination mirrors files.
func (r *Route) takesAsNote(record *Record) bool { return !record.Index || r.MirrorsFiles }

// mayHold also counts an index that was sent while it was a note.
func (r *Route) mayHold(record *Record) bool { return r.takesAsNote(record) || record.WasNote }

// lastChange returns the number of a record's last change that matters to the destination.
func (r *Route) lastChange(record *Record) uint64 {
	if r.IgnoresRestamps {
		return record.MeaningSeq
	}
	return record.Seq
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
		if reasons[i] == "" && slices.ContainsFunc(r.Filters, func(f Filter) bool { return !f.takesNote(ledger, record) }) {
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
