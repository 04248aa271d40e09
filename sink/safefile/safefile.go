// Package safefile writes files so that each is whole or absent after a crash.
// Files are 0600 and folders 0700.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Modes of everything that memsync creates.
const (
	FileMode fs.FileMode = 0o600
	DirMode  fs.FileMode = 0o700
)

// Write durably replaces the file at path, and makes its folder if needed.
// An existing file keeps its mode. The temporary file is a dot file beside it.
func Write(path string, data []byte) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("write %s: %w", path, err)
		}
	}()
	dir := filepath.Dir(path)
	if err := MakeDir(dir); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".memsync-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if old, statErr := os.Stat(path); statErr == nil {
		err = temp.Chmod(old.Mode().Perm())
	}
	_, writeErr := temp.Write(data)
	if err := errors.Join(err, writeErr, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := rename(temp.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be flushed there
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// MakeDir durably makes a folder and its parents, where they are missing.
func MakeDir(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := MakeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(path, DirMode); err != nil {
		return err
	}
	return SyncDir(parent)
}

func rename(from, to string) error {
	return retry(func() error { return os.Rename(from, to) })
}
