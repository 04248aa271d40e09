package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const canSyncFS = true

func syncFS(within string) error {
	file, err := os.Open(within)
	if err != nil {
		return err
	}
	return errors.Join(os.NewSyscallError("syncfs", unix.Syncfs(int(file.Fd()))), file.Close())
}
