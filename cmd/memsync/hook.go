package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/config"
	"memsync/cmd/memsync/internal/recall"
	"memsync/cmd/memsync/internal/term"
	"memsync/scan"
)

func hookCommand() *cli.Command {
	return &cli.Command{
		Name:      "hook",
		Category:  groupRecall,
		Usage:     "give an agent the notes that bear on its session or prompt",
		ArgsUsage: "claude|codex",
		Description: `The agent runs this for SessionStart and UserPromptSubmit, with the event as JSON
on standard input. "memsync setup" registers it. On any trouble it prints nothing
and exits 0, and "memsync doctor" shows the trouble.`,
		Action:       hook,
		OnUsageError: func(c *cli.Context, err error, _ bool) error { return hookUsage(c, err.Error()) },
	}
}

func hook(c *cli.Context) error {
	harness := scan.Harness(c.Args().First())
	if c.NArg() == 1 && (harness == scan.Claude || harness == scan.Codex) {
		recall.Hook(c.Context, config.DefaultPaths(), harness, c.App.Reader, c.App.Writer)
		return nil
	}
	return hookUsage(c, "hook needs claude or codex")
}

func hookUsage(c *cli.Context, message string) error {
	err := usagef(c, "%s", message)
	if term.IsTerminal(os.Stdin) {
		return err
	}
	// An agent would take exit status 2 as an order to drop the user's prompt.
	term.Printf(c.App.ErrWriter, "memsync: %v\n", err)
	return nil
}
