//go:build unix

package service

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
)

func nativeManager(home string) manager {
	if runtime.GOOS == "darwin" {
		return newLaunchd(home)
	}
	return newSystemd(home)
}

// A tool runs a manager's command-line program and returns what it printed.
type tool func(ctx context.Context, args ...string) (string, error)

func program(name string, always ...string) tool {
	return func(ctx context.Context, args ...string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		cmd := exec.CommandContext(ctx, name, slices.Concat(always, args)...)
		out, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
			err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", strings.Join(cmd.Args, " "), err)
		}
		return string(out), nil
	}
}
