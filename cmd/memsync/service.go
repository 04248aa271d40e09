package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"memsync/cmd/memsync/internal/config"
	"memsync/cmd/memsync/internal/service"
	"memsync/cmd/memsync/internal/term"
)

// A supervisor is the service of a system that can only start a program, not keep it running.
type supervisor interface{ Supervise(context.Context) error }

func serviceCommand() *cli.Command {
	command := &cli.Command{
		Name:     "service",
		Category: groupSetup,
		Usage:    "keep `memsync watch` running from login onwards",
		Description: `It needs no root: it is a systemd user unit, a launchd agent or a Run key on Windows.

Examples:
  memsync service install
  memsync service status`,
		Subcommands: []*cli.Command{{
			Name:  "install",
			Usage: "start the service now and at every login",
			Description: `Run it again to change the sinks or to restart after an upgrade. The service gets
--config, --to and the variables that say where notes are, but never a key.

Examples:
  memsync service install
  memsync service install --to store --to codex
  memsync service install --print`,
			Flags:  []cli.Flag{toFlag(), boolFlag("print", "write the service's file to stdout, and change nothing")},
			Before: wantArgs(0, 0),
			Action: withService(serviceInstall),
		}, {
			Name:        "uninstall",
			Usage:       "stop the service and remove it",
			Description: "Notes, the store and the configuration stay.\n\nExample:\n  memsync service uninstall",
			Before:      wantArgs(0, 0),
			Action:      withService(serviceUninstall),
		}, {
			Name:        "status",
			Usage:       "say whether the service is installed and running",
			Description: "It exits with 1 when the service is installed but not running.\n\nExample:\n  memsync service status",
			Before:      wantArgs(0, 0),
			Action:      withService(serviceStatus),
		}},
	}
	if _, ok := any(service.Service{}).(supervisor); ok {
		command.Subcommands = append(command.Subcommands, &cli.Command{
			Name: "run", Hidden: true,
			Action: withService(func(c *cli.Context, s service.Service) error { return any(s).(supervisor).Supervise(c.Context) }),
		})
	}
	return command
}

func withService(action func(*cli.Context, service.Service) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		s, err := service.New()
		if err != nil {
			return err
		}
		return action(c, s)
	}
}

func serviceInstall(c *cli.Context, s service.Service) error {
	cfg, destinations, err := loadSinks(c)
	if err != nil {
		return err
	}
	return installService(c, s, cfg, destinations)
}

func installService(c *cli.Context, s service.Service, cfg *config.Config, destinations []*config.Destination) error {
	spec, err := serviceSpec(c, cfg, destinations)
	if err != nil {
		return err
	}
	if c.Bool("print") {
		_, err := c.App.Writer.Write(s.Render(spec))
		return err
	}
	if err := s.Install(c.Context, spec); err != nil {
		return err
	}
	var names []string
	for _, d := range destinations {
		names = append(names, d.Name)
		for _, variable := range service.ShellOnly(cmp.Or(cfg.Sinks[d.Name].To, d.Name)) {
			term.Printf(c.App.ErrWriter, "memsync: %s is set only in this shell, and the service never gets a key; "+
				"put it in the settings file of %s\n", variable, d.Name)
		}
	}
	term.Printf(c.App.Writer, "Installed and started %s\nIt sends to: %s\nIts log: %s\n", s.Path(), strings.Join(names, ", "), s.LogCommand())
	return nil
}

// serviceSpec is the watch that this command line asks for. Without --to it
// names no sink, and so follows the configuration as that changes.
func serviceSpec(c *cli.Context, cfg *config.Config, destinations []*config.Destination) (service.Spec, error) {
	dir, err := os.UserHomeDir()
	args := []string{"watch"}
	if configPath(c) != "" {
		args = append(args, "--config", cfg.Paths.Config)
	}
	if !c.IsSet("to") {
		destinations = nil
	}
	for _, d := range destinations {
		if d.Spec == "" {
			return service.Spec{}, usagef(c, "sink %s was given with a secret, which does not go into a service's file; "+
				"name it in %s, or let git or the command find the secret itself", d.Name, cfg.Paths.Config)
		}
		if strings.HasPrefix(d.Spec, "exec:") {
			dir, err = os.Getwd() // the command may name files from here
		}
		args = append(args, "--to", d.Spec)
	}
	if err != nil {
		return service.Spec{}, fmt.Errorf("find the service's working directory: %w", err)
	}
	return service.NewSpec(dir, args...)
}

func serviceUninstall(c *cli.Context, s service.Service) error {
	removed, err := s.Uninstall(c.Context)
	if removed {
		term.Printf(c.App.Writer, "Stopped the service and removed %s\n", s.Path())
	} else if err == nil {
		term.Printf(c.App.Writer, "The service is not installed.\n")
	}
	return err
}

func serviceStatus(c *cli.Context, s service.Service) error {
	state, err := s.Status(c.Context)
	if err != nil {
		return err
	}
	if state == service.NotInstalled {
		term.Printf(c.App.Writer, "The service is not installed; `memsync service install` starts it.\n")
		return nil
	}
	term.Printf(c.App.Writer, "The service is %s.\nIts file: %s\nIts log: %s\n", state, s.Path(), s.LogCommand())
	if state == service.Stopped {
		term.Printf(c.App.Writer, "`memsync service install` starts it again.\n")
		return errReported
	}
	return nil
}
