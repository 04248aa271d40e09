package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/config"
	"memsync/cmd/memsync/internal/pass"
	"memsync/cmd/memsync/internal/recall"
	"memsync/cmd/memsync/internal/term"
	"memsync/dedup"
	"memsync/scan"
	"memsync/scan/project"
	"memsync/sink/store"
	"memsync/state"
)

func init() { register(forgetCommand) }

func forgetCommand() *cli.Command {
	return &cli.Command{
		Name:      "forget",
		Category:  groupHistory,
		Usage:     "erase a note and its history from every sink, and keep it out",
		ArgsUsage: "NOTE",
		Description: `NOTE is a path, or an id from search or log. The source file is left as it is.

Examples:
  memsync forget ~/.claude/projects/-home-me-shop/memory/salary.md
  memsync forget 3f2a9c0d41b7e655 --undo`,
		Flags:  []cli.Flag{boolFlag("undo", "let the note in again; its history stays erased")},
		Before: wantArgs(1, 1),
		Action: forget,
	}
}

func forget(c *cli.Context) error {
	cfg, err := loadConfig(c)
	if err != nil {
		return err
	}
	ref, err := findRef(c, cfg, c.Args().First())
	if err != nil {
		return err
	}
	undo, was := c.Bool("undo"), false
	decisions, err := state.UpdateDecisions(c.Context, cfg.Paths.Decisions(), func(d *state.Decisions) {
		id := scan.GlobalNoteID(d.Machine, ref.Folder, ref.Key)
		was = d.Forgotten.Has(id)
		d.Forgotten.Set(id, !undo, time.Now())
	})
	if err != nil {
		return err
	}
	if undo && !was {
		term.Printf(c.App.Writer, "%s is not forgotten.\n", c.Args().First())
		return nil
	}
	destinations, lost, err := cfg.EveryDestination(decisions)
	if err != nil {
		return err
	}
	request := pass.Request{Folders: []string{ref.Folder.ID}, Erase: &ref}
	if undo {
		request.Erase, request.Projects = nil, []string{ref.Project.ID}
		if destinations, err = cfg.Destinations(nil); err != nil {
			return err
		}
	}
	return runPass(c, cfg, destinations, request, func(out *printer) {
		if undo {
			out.line("%s is no longer forgotten.", ref.Key)
			out.sinks()
		} else {
			out.forgotten(ref, lost)
		}
	})
}

func (p *printer) forgotten(ref scan.Ref, lostSinks int) {
	p.line("Forgot %s (%s). It stays out until `memsync forget %[2]s --undo`.", ref.Key, ref.ID())
	for _, sink := range p.Sinks {
		switch {
		case !sink.Destination.TakesFolder(ref.Folder) && sink.Destination.Share == "":
			continue
		case sink.Error != "":
			p.line("%s: not reached, so run this again: %s", sink.Destination.Label(), sink.Error)
		case sink.Removed > 0:
			p.line("%s: erased", sink.Destination.Label())
		default:
			p.line("%s: nothing to erase", sink.Destination.Label())
		}
		if sink.Destination.Keeps != "" {
			p.line("  out of reach: %s", sink.Destination.Keeps)
		}
	}
	if lostSinks > 0 {
		p.line("Out of reach: %s used before, whose name or address has changed or holds a secret.", term.Plural(lostSinks, "sink"))
	}
	p.line("The source file is untouched, and so is its line in MEMORY.md, which mirrors carry.")
}

// findRef looks in the sources as well as the store, which lacks a note that
// is forgotten or was never sent there.
func findRef(c *cli.Context, cfg *config.Config, name string) (scan.Ref, error) {
	inventory, err := pass.TakeInventory(c.Context, cfg)
	if err != nil {
		return scan.Ref{}, err
	}
	path, err := config.Absolute(name, "")
	if err != nil {
		return scan.Ref{}, err
	}
	refs := recordedRefs(inventory.Ledgers, name, path)
	switch len(refs) {
	case 0:
		return storedRef(c, cfg, name)
	case 1:
		return refs[0], nil
	}
	var choices strings.Builder
	for _, ref := range refs {
		term.Printf(&choices, "\n  %s  %s", ref.ID(), ref.Key)
	}
	return scan.Ref{}, fmt.Errorf("%s holds %d notes; name one by its id:%s", name, len(refs), &choices)
}

func recordedRefs(ledgers []*dedup.Ledger, id, path string) []scan.Ref {
	path = filepath.Join(project.RealPath(filepath.Dir(path)), filepath.Base(path))
	var refs []scan.Ref
	for _, ledger := range ledgers {
		rel, inFolder := project.Within(path, project.RealPath(ledger.Folder.Dir))
		for i, record := range ledger.Records {
			ref := ledger.Ref(i)
			named := inFolder && record.File == filepath.ToSlash(rel) || ref.ID() == id
			if named && record.State != dedup.Moved && !slices.ContainsFunc(refs, func(r scan.Ref) bool { return r.ID() == ref.ID() }) {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

func storedRef(c *cli.Context, cfg *config.Config, name string) (scan.Ref, error) {
	reader, err := store.Open(cfg.Paths.Store())
	if errors.Is(err, fs.ErrNotExist) {
		return scan.Ref{}, fmt.Errorf("no source has a note %s; give a note's path, or an id from `memsync search`", name)
	}
	if err != nil {
		return scan.Ref{}, err
	}
	defer reader.Close()
	notes, err := recall.Find(c.Context, reader, name)
	if err != nil {
		return scan.Ref{}, err
	}
	note := notes[0] // alone, it may be a withdrawn one, whose history is still there
	if len(notes) > 1 {
		note, err = theOne(notes, name)
	}
	return scan.Ref{Folder: &note.Folder, Key: note.Key, Project: note.Project}, err
}
