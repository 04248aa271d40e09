package main

import (
	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/manual"
)

func manCommand() *cli.Command {
	return &cli.Command{
		Name:        "man",
		Category:    groupSetup,
		Usage:       "print the manual page, in roff",
		Description: "Example:\n  memsync man > ~/.local/share/man/man1/memsync.1",
		Before:      wantArgs(0, 0),
		Action:      func(c *cli.Context) error { return manual.WriteMan(c.App.Writer, c.App) },
	}
}
