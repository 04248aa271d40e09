//go:build unix

package share

import (
	"context"
	"os/exec"
	"syscall"
)

// unattended runs a program in a session of its own. Without a terminal, ssh
// cannot prompt, whichever ssh command the user has set. private keeps the
// files that it creates from other users; git has no setting for that.
func unattended(ctx context.Context, private bool, program string, args []string) *exec.Cmd {
	if private {
		program, args = "/bin/sh", append([]string{"-c", `umask 077 && exec "$0" "$@"`, program}, args...)
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}
