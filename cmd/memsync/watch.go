package main

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/config"
	"memsync/cmd/memsync/internal/pass"
	"memsync/state"
)

func watchCommand() *cli.Command {
	return &cli.Command{
		Name:     "watch",
		Category: groupSync,
		Usage:    "send notes to the sinks as they are saved",
		Description: `It catches up, then follows every project until it is stopped. It logs to stderr.

Examples:
  memsync watch
  memsync watch --to store --to codex
  memsync watch --poll`,
		Flags:  []cli.Flag{toFlag(), boolFlag("poll", "look for changes by the clock, as a network file system needs")},
		Before: wantArgs(0, 0),
		Action: func(c *cli.Context) error {
			err := pass.Watch(c.Context, pass.WatchOptions{
				Load: func() (*config.Config, []*config.Destination, error) { return loadSinks(c) },
				Poll: c.Bool("poll"),
				Log:  slog.New(slog.NewTextHandler(c.App.ErrWriter, nil)),
			})
			if errors.Is(err, state.ErrWatching) {
				return fmt.Errorf("%w already; `memsync status` names it", err)
			}
			return err
		},
	}
}
