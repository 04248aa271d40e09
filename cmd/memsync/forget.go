package main

import (
	"time"

	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/pass"
	"memsync/cmd/memsync/internal/term"
	"memsync/scan"
	"memsync/sink/store"
	"memsync/state"
)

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
	twins := twinsOf(c, cfg, ref)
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
		// Only now does a scan say which project the note is under.
		if ref, err = findRef(c, cfg, c.Args().First()); err != nil {
			return err
		}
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
			out.forgotten(ref, twins, lost)
		}
	})
}

func (p *printer) forgotten(ref scan.Ref, twins []store.Note, lostSinks int) {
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
			p.line("%s: holds no copy", sink.Destination.Label())
		}
		if sink.Destination.Keeps != "" {
			p.line("  out of reach: %s", sink.Destination.Keeps)
		}
	}
	if lostSinks > 0 {
		p.line("Out of reach: %s used before, whose name or address has changed or holds a secret.", term.Plural(lostSinks, "sink"))
	}
	for _, twin := range twins {
		p.line("The store has the same text as %s; `memsync forget %s` erases that too.", twin.Path, twin.ID)
	}
	p.line("Source files are untouched. That includes any line about it in a MEMORY.md, which mirrors carry.")
}
