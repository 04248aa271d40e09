package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/config"
	"memsync/cmd/memsync/internal/pass"
	"memsync/cmd/memsync/internal/service"
	"memsync/cmd/memsync/internal/setup"
	"memsync/cmd/memsync/internal/term"
	"memsync/scan"
	"memsync/scan/claude"
	"memsync/scan/project"
	"memsync/sink/claudemem"
	"memsync/sink/openviking"
)

func setupCommand() *cli.Command {
	return &cli.Command{
		Name:     "setup",
		Category: groupSetup,
		Usage:    "find your agents and start a sync",
		Description: `It shows what it would send where, and asks before it changes anything. Then it
writes a configuration, makes the first pass, registers hooks and installs the
service. It keeps an existing configuration's choices.

Examples:
  memsync setup
  memsync setup --yes
  memsync setup --undo`,
		Flags: []cli.Flag{
			boolFlag("yes", "take the suggested answers, none of which sends a note off this machine"),
			boolFlag("undo", "take back all that setup did, but for the store"),
		},
		Before: wantArgs(0, 0),
		Action: withService(func(c *cli.Context, s service.Service) error {
			cfg, err := config.LoadOrNew(configPath(c))
			if err != nil {
				return err
			}
			w := &wizard{Dialogue: term.NewDialogue(c.Context, c.App.Reader, c.App.Writer, c.Bool("yes")), c: c, cfg: cfg, service: s}
			if c.Bool("undo") {
				err = w.undo()
			} else {
				err = w.run()
			}
			if errors.Is(err, term.ErrNoAnswer) {
				return usagef(c, "setup got no answer, and changed nothing; --yes takes the suggested ones")
			}
			return err
		}),
	}
}

type wizard struct {
	*term.Dialogue
	c       *cli.Context
	cfg     *config.Config
	service service.Service
	// failed says that a step failed, and the others went on.
	failed bool
}

func (w *wizard) run() error {
	agents := setup.Agents(w.cfg)
	w.introduce(agents)
	if w.cfg.Exists {
		w.Say("Keeping the choices in %s.\n", w.cfg.Paths.Config)
	} else {
		w.chooseSinks(agents)
	}
	added, err := w.offerLinkedFolders()
	if err != nil {
		return err
	}
	w.cfg.Sources = append(w.cfg.Sources, added...)
	hooks, background := w.chooseAutomation(agents)
	destinations, err := w.cfg.Destinations(nil)
	if err := cmp.Or(w.Err(), err); err != nil {
		return err
	}
	if err := w.preview(destinations); err != nil {
		return err
	}
	if !w.Confirm("Go ahead?", true) {
		w.Say("Nothing was changed.")
		return w.Err()
	}

	if err := w.saveConfig(added); err != nil {
		return err
	}
	err = runPass(w.c, w.cfg, destinations, pass.Request{}, func(out *printer) { out.ingest(pass.Request{}) })
	w.failed = errors.Is(err, errReported)
	if err != nil && !w.failed {
		return err
	}
	if hooks {
		w.registerWith(agents)
	}
	if background {
		w.installService(destinations)
	}
	w.Say("\n`memsync status` shows how things stand, and `memsync setup --undo` takes this back.")
	return w.outcome()
}

func (w *wizard) outcome() error {
	if w.failed {
		return errReported
	}
	return nil
}

// try reports a step that failed, so that the others can go on.
func (w *wizard) try(err error) (ok bool) {
	if err != nil {
		term.Printf(w.c.App.ErrWriter, "memsync: %v\n", err)
		w.failed = true
	}
	return err == nil
}

func (w *wizard) introduce(agents []setup.Agent) {
	for _, agent := range agents {
		w.Say("Found %s in %s.", agent.Name, agent.Dir)
	}
	if len(agents) == 0 {
		w.Say("Found neither Claude Code in %s nor Codex in %s. A watcher picks them up when they appear.", w.cfg.Claude.Dir, w.cfg.Codex.Dir)
	}
	if claudemem.Installed() {
		w.Say("Found claude-mem.")
	}
	if openviking.Installed() {
		w.Say("Found OpenViking.")
	}
	w.Say("")
}

func (w *wizard) chooseSinks(agents []setup.Agent) {
	w.Say("memsync keeps every note and its history in a store on this machine, with secrets masked.")
	w.cfg.To = []string{"store"}
	offer := func(name, question string, suggested bool) {
		if w.Confirm(question, suggested) {
			w.cfg.To = append(w.cfg.To, name)
		}
	}
	for _, agent := range agents {
		offer(string(agent.Harness), fmt.Sprintf("Give %s the notes of other agents and machines?", agent.Name), true)
	}
	if claudemem.Installed() {
		offer("claude-mem", "Send notes to claude-mem? With its cloud sync on, they leave this machine.", false)
	}
	if openviking.Installed() {
		offer("openviking", "Send notes to OpenViking? Its server or embedding model may be off this machine.", false)
	}
	question := "To share memory with your other machines, give a git URL or a synced folder.\nIt must be private: your notes go there. Leave empty for none."
	for {
		answer := w.Ask(question)
		if answer == "" || strings.EqualFold(answer, "n") || strings.EqualFold(answer, "no") {
			return
		}
		if spec, ok := config.ShareSpec(answer); ok {
			w.cfg.To = append(w.cfg.To, spec)
			return
		}
		question = "Give a URL such as git@example.com:me/memory.git, or a whole path such as ~/Sync/memory."
	}
}

// chooseAutomation keeps what is in place without asking, and does not suggest again what was declined.
func (w *wizard) chooseAutomation(agents []setup.Agent) (hooks, background bool) {
	hooks = slices.ContainsFunc(agents, func(agent setup.Agent) bool {
		program, _ := agent.HookProgram() // registering reports a broken file
		return program != ""
	})
	status, _ := w.service.Status(w.c.Context)
	firstTime := !setup.HasRun(w.cfg)
	if !hooks && len(agents) > 0 {
		hooks = w.Confirm("Recall notes at each prompt? This adds hooks and an MCP server to the agents' settings.", firstTime)
	}
	installed := status == service.Running || status == service.Stopped
	return hooks, installed || w.Confirm("Keep syncing in the background, from login onwards?", firstTime)
}

// offerLinkedFolders returns the targets of linked memory folders that the user wants read.
func (w *wizard) offerLinkedFolders() ([]config.Source, error) {
	inventory, err := pass.TakeInventory(w.c.Context, w.cfg)
	if err != nil {
		return nil, err
	}
	var added []config.Source
	for _, problem := range inventory.Problems {
		skip, ok := errors.AsType[*scan.SkipError](problem.Err)
		if !ok || skip.Cause != scan.Symlink {
			continue
		}
		source := config.Source{Path: project.RealPath(problem.Path)}
		name := filepath.Base(filepath.Dir(problem.Path))
		paths := slices.Concat(inventory.Projects.FolderPaths(name), new(claude.Disk).Named(name))
		slices.Sort(paths)
		if len(slices.Compact(paths)) == 1 {
			source.Project = paths[0]
		}
		if w.Confirm(fmt.Sprintf("%s is a link, which is not followed. Read its target, %s?", term.Line(problem.Path), term.Line(source.Path)), false) {
			added = append(added, source)
		}
	}
	return added, nil
}

func (w *wizard) preview(destinations []*config.Destination) error {
	report, err := pass.Run(w.c.Context, w.cfg, destinations, pass.Request{Mode: pass.DryRun})
	if err != nil {
		return err
	}
	w.Say("\nFound %s in %s; %d with secrets to mask, %d to skip. memsync would send:",
		term.Plural(report.Found, "note"), term.Plural(len(report.Projects), "project"), report.Masked, report.Skipped+report.Failed)
	for _, sink := range report.Sinks {
		w.Say("  %s to %s", term.Plural(sink.Stored, "note"), sink.Destination.Label())
	}
	return nil
}

func (w *wizard) saveConfig(added []config.Source) error {
	w.Say("")
	if w.cfg.Exists {
		return setup.AddSources(w.cfg, added)
	}
	err := setup.WriteConfig(w.cfg)
	if err == nil {
		w.Say("Wrote %s.", w.cfg.Paths.Config)
	}
	return err
}

func (w *wizard) registerWith(agents []setup.Agent) {
	w.Say("")
	self, err := service.NewSpec("")
	if err == nil && self.IsTemporary() {
		err = errors.New("register hooks: `go run` built this program, and will delete it; run `go install ./cmd/memsync`, then `memsync setup`")
	}
	for _, agent := range agents {
		if !w.try(err) {
			return
		}
		if !w.try(agent.Register(self.Program)) {
			continue
		}
		w.Say("Registered with %s, in %s and %s.", agent.Name, agent.HooksFile, agent.ServersFile)
		if agent.Harness == scan.Codex {
			w.Say("  Codex runs a hook only once you trust it: accept memsync's two when it asks, or under /hooks.")
		}
	}
}

func (w *wizard) installService(destinations []*config.Destination) {
	err := installService(w.c, w.service, w.cfg, destinations)
	if errors.Is(err, service.ErrNoManager) {
		w.Say("%v", err) // all that can be done here is done
		return
	}
	w.try(err)
}
