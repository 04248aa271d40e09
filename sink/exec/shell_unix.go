//go:build unix

package exec

import (
	"context"
	"os/exec"
	"syscall"
)

// shell prepares the command in a session of its own, so that cancelling ends
// its children too, and it cannot stall on a prompt at the user's terminal.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
