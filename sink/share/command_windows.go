package share

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// unattended runs a program without a console, so that ssh cannot prompt.
// Files inherit their privacy from the folder.
func unattended(ctx context.Context, _ bool, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
	return cmd
}
