package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"memsync/cmd/memsync/internal/pass"
	"memsync/cmd/memsync/internal/term"
)

// A printer writes a pass's report for people.
type printer struct {
	*bufio.Writer
	*pass.Report
}

func newPrinter(w io.Writer, report *pass.Report) *printer {
	return &printer{bufio.NewWriter(w), report}
}

func (p *printer) line(format string, args ...any) { term.Printf(p, format+"\n", args...) }

func (p *printer) ingest(request pass.Request) {
	if p.DryRun {
		p.plan()
	}
	p.problems()
	if dir := request.Source.Project; dir != "" {
		if _, err := os.Stat(dir); err != nil {
			p.line("There is no folder at %s, so no agent works in that project; check --project.", dir)
		}
	}
	if p.Found+p.Removed+p.Held == 0 {
		p.nothingFound(request)
	}
	p.ending(request)
}

// ending is the part that ingest and migrate share.
func (p *printer) ending(request pass.Request) {
	p.held(request)
	if p.Masked > 0 {
		p.line("Secrets are masked in %s; the source files are unchanged.", term.Plural(p.Masked, "note"))
	}
	for _, notice := range p.Notices {
		p.line("%s", notice)
	}
	p.sinks()
	if p.DryRun {
		p.line("Dry run: nothing was written.")
	}
	p.line("MEMORY INGEST: %d stored, %d already-imported, %d skipped, %d failed, of %d files across %d dirs",
		p.Stored, p.AlreadyImported, p.Skipped, p.Failed, p.Found, p.Dirs)
}

// plan lists by project what a dry run would send, mask and remove.
func (p *printer) plan() {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(f pass.FileReport) bool { return f.Status != pass.Stored && f.Status != pass.Removed })
	slices.SortStableFunc(files, func(a, b pass.FileReport) int { return cmp.Compare(a.Project, b.Project) })
	for i, file := range files {
		if i == 0 || file.Project != files[i-1].Project {
			p.line("%s", file.Project)
		}
		switch {
		case file.Status == pass.Removed:
			p.line("  would remove the copies of %s (%s)", file.Path, file.Reason)
		case file.Masked:
			p.line("  would mask and send %s (%s)", file.Path, file.Title)
		default:
			p.line("  would send %s (%s)", file.Path, file.Title)
		}
	}
}

// fewNotes is how many notes with one collective reason get a line each.
const fewNotes = 10

func (p *printer) problems() {
	shown := map[string]int{}
	for _, file := range p.Files {
		if file.Status != pass.Skipped && file.Status != pass.Failed {
			continue
		}
		if file.Collective {
			shown[file.Reason]++
		}
		if shown[file.Reason] <= fewNotes {
			p.line("%s %s: %s", string(file.Status), file.Path, file.Reason)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(shown)) {
		if more := shown[reason] - fewNotes; more > 0 {
			p.line("and %d more: %s", more, reason)
		}
	}
}

func (p *printer) nothingFound(request pass.Request) {
	if request.Within != "" {
		p.line("No notes found for the project at %s; --all covers every project. Looked in:", request.Within)
	} else {
		p.line("No notes found for these sinks. Looked in:")
	}
	for _, place := range p.Looked {
		p.line("  %s", place)
	}
}

func (p *printer) held(request pass.Request) {
	for _, folder := range p.Folders {
		if folder.Held > 0 {
			p.line("held %s: %s", folder.Dir, heldReason(folder))
		}
	}
	if p.Held == 0 {
		return
	}
	scope := " --all"
	if request.Source.Path != "" {
		scope = " --source " + term.Word(request.Source.Path)
	} else if request.Within != "" {
		scope = ""
	}
	p.line("The sinks keep held notes. `memsync restore DIR` brings them back; `memsync ingest%s --accept-deletes` removes them.", scope)
}

func heldReason(folder pass.FolderReport) string {
	if folder.Missing {
		return "the folder is missing, with " + term.Plural(folder.Held, "note")
	}
	return term.Plural(folder.Held, "note") + " vanished at once"
}

func (p *printer) sinks() {
	for _, sink := range p.Sinks {
		p.sink(sink)
	}
}

func (p *printer) sink(sink *pass.SinkReport) {
	stored, removed := "stored", "removed"
	if p.DryRun {
		stored, removed = "to store", "to remove"
	}
	p.line("%s: %s", sink.Destination.Label(), joinCounts(
		counted{sink.Stored, stored}, counted{sink.Removed, removed}, counted{sink.Behind, "behind"},
		counted{sink.Waiting, "waiting"}, counted{sink.Parked, "parked"}, counted{sink.Excluded, "excluded"}))
	p.sinkDetails(sink)
}

func (p *printer) sinkDetails(sink *pass.SinkReport) {
	if sink.Error != "" {
		p.line("  behind: %s", sink.Error)
	}
	p.reasons(sink.Reasons)
	for _, sentence := range sink.Advice {
		p.line("  %s", sentence)
	}
}

func (p *printer) reasons(counts map[string]int) {
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		p.line("  %s: %s", term.Plural(counts[reason], "note"), reason)
	}
}

type counted struct {
	count int
	what  string
}

// joinCounts gives the first count, and the others that are not zero.
func joinCounts(counts ...counted) string {
	var parts []string
	for i, c := range counts {
		if i == 0 || c.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.count, c.what))
		}
	}
	return strings.Join(parts, ", ")
}
