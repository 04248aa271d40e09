package main

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/config"
	"memsync/cmd/memsync/internal/doctor"
	"memsync/cmd/memsync/internal/pass"
	"memsync/cmd/memsync/internal/term"
	"memsync/scan/share"
	"memsync/state"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:     "status",
		Category: groupSync,
		Usage:    "show the watcher, the sources, and how each sink stands",
		Description: `It changes nothing and opens no connection. It exits with 1 when the last
delivery to a configured or watched sink failed.

Examples:
  memsync status
  memsync status --json`,
		Flags:  []cli.Flag{jsonFlag()},
		Before: wantArgs(0, 0),
		Action: status,
	}
}

// statusReport is the JSON form, which only ever gains fields.
type statusReport struct {
	Watcher  *watcherStatus     `json:"watcher"`
	Sources  []sourceStatus     `json:"sources"`
	Projects []projectStatus    `json:"projects"`
	Sinks    []*pass.SinkReport `json:"sinks"`
	Machines []machineStatus    `json:"machines"`
	// Files are the skipped, failed and held ones.
	Files []pass.FileReport `json:"files"`
}

type watcherStatus struct {
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
}

type sourceStatus struct {
	Path   string `json:"path"`
	Origin string `json:"origin"`
	Notes  int    `json:"notes"`
	Held   int    `json:"held"`
}

type projectStatus struct {
	Project string `json:"project"`
	Remote  string `json:"remote"`
	Notes   int    `json:"notes"`
	Trouble string `json:"trouble"`
}

type machineStatus struct {
	ID        string    `json:"id"`
	Host      string    `json:"host"`
	LastHeard time.Time `json:"last_heard"`
	This      bool      `json:"this"`
}

func status(c *cli.Context) error {
	cfg, err := loadConfig(c)
	if err != nil {
		return err
	}
	db := state.Open(cfg.Paths.StateDir, true)
	watcher, err := db.Watcher()
	if err != nil {
		return err
	}
	decisions, err := state.LoadDecisions(cfg.Paths.Decisions())
	if err != nil {
		return err
	}
	destinations, _, err := cfg.EveryDestination(decisions)
	if err != nil {
		return err
	}
	report, err := pass.Run(c.Context, cfg, destinations, pass.Request{Mode: pass.Inspect})
	if err != nil {
		return err
	}
	var shown []*pass.SinkReport
	failing := false
	for _, sink := range report.Sinks {
		trouble, err := db.Trouble(sink.Destination.ID)
		if err != nil {
			return err
		}
		sink.Error = cmp.Or(sink.Error, trouble.Reason)
		if cfg.Feeds(sink.Destination) || watcher.Feeds(sink.Destination.ID) {
			failing = failing || sink.Error != ""
		} else {
			sink.Advice = []string{"It is not in the configuration, so it gets notes only from a run that names it."}
			if sink.Delivered+sink.Held+sink.Waiting+sink.Parked == 0 && sink.Error == "" {
				continue // all was taken back
			}
		}
		shown = append(shown, sink)
	}
	report.Sinks = shown
	summary := summarise(report, watcher, machinesOf(destinations, decisions.Machine))
	if c.Bool("json") {
		err = printJSON(c, summary)
	} else {
		out := newPrinter(c.App.Writer, report)
		out.status(summary)
		err = out.Flush()
	}
	if err == nil && failing {
		return errReported
	}
	return err
}

func summarise(report *pass.Report, watcher *state.Watcher, machines []machineStatus) statusReport {
	summary := statusReport{Sources: []sourceStatus{}, Projects: []projectStatus{}, Sinks: report.Sinks, Machines: machines, Files: report.Files}
	if watcher != nil {
		summary.Watcher = &watcherStatus{watcher.PID, watcher.Started}
	}
	for _, folder := range report.Folders {
		summary.Sources = append(summary.Sources, sourceStatus{folder.Dir, folder.Origin.String(), folder.Notes, folder.Held})
	}
	for _, p := range report.Projects {
		summary.Projects = append(summary.Projects, projectStatus{p.String(), p.Remote, p.Found, doctor.ProjectTrouble(p.Project)})
	}
	return summary
}

func machinesOf(destinations []*config.Destination, self string) []machineStatus {
	byID := map[string]machineStatus{}
	for _, destination := range destinations {
		if destination.Share == "" {
			continue
		}
		machines, _ := share.Machines(destination.Share) // the sink's line has the trouble
		for _, m := range machines {
			if !m.LastHeard.Before(byID[m.ID].LastHeard) {
				byID[m.ID] = machineStatus{m.ID, m.Host, m.LastHeard, m.ID == self}
			}
		}
	}
	machines := slices.AppendSeq([]machineStatus{}, maps.Values(byID))
	slices.SortFunc(machines, func(a, b machineStatus) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID)) })
	return machines
}

const minutes = "2006-01-02 15:04"

func (p *printer) status(summary statusReport) {
	if w := summary.Watcher; w != nil {
		p.line("Watcher: running since %s (process %d)", w.Started.Local().Format(minutes), w.PID)
	} else {
		p.line("Watcher: not running; start one with `memsync service install` or `memsync watch`")
	}
	p.line("\nSources")
	for _, source := range summary.Sources {
		p.line("  %s (%s): %s", source.Path, source.Origin, term.Plural(source.Notes, "note"))
	}
	if len(summary.Sources) == 0 {
		p.nothingFound(pass.Request{})
	} else {
		p.line("\nProjects")
	}
	for _, one := range summary.Projects {
		p.line("  %s: %s", one.Project, term.Plural(one.Notes, "note"))
		if one.Trouble != "" {
			p.line("    %s", one.Trouble)
		}
	}
	if len(summary.Machines) > 0 {
		p.line("\nMachines")
	}
	for _, m := range summary.Machines {
		which := m.ID
		if m.This {
			which += ", this one"
		}
		p.line("  %s (%s): last heard from %s", m.Host, which, m.LastHeard.Local().Format(minutes))
	}
	p.line("")
	for _, sink := range summary.Sinks {
		p.line("%s: %s", sink.Destination.Label(), joinCounts(
			counted{sink.Delivered, "delivered"}, counted{sink.Behind, "behind"}, counted{sink.Waiting, "waiting"},
			counted{sink.Parked, "parked"}, counted{sink.Excluded, "excluded"}, counted{sink.Held, "held"}))
		p.sinkDetails(sink)
	}
	p.problems()
	p.held(pass.Request{})
}
