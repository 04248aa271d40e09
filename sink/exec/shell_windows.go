package exec

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// shell prepares the command for cmd.exe. Cancelling ends its children too.
func shell(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	// cmd.exe has quoting rules of its own: with /s it drops only the outer quotes.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + command + `"`, HideWindow: true}
	cmd.Cancel = func() error {
		return exec.CommandContext(context.WithoutCancel(ctx), "taskkill", "/t", "/f", "/pid", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd
}
