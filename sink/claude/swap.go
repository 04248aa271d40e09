package claude

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"memsync/sink/safefile"
)

// A swapper replaces files that another program may be writing, and hands back
// what it displaced. Claude Code takes no lock, so a check followed by a plain
// rename could lose what it saved in between.
type swapper struct {
	staging string
	// inner is the staging folder for a memory folder on another file system.
	inner string
	// touched lists the folders that have changed.
	touched []string
	// beforeSwap runs at the last moment at which a write by another program goes unnoticed.
	beforeSwap func()
}

func newSwapper(staging, memoryDir string) *swapper {
	return &swapper{staging: staging, inner: filepath.Join(memoryDir, stagingName), beforeSwap: func() {}}
}

func (s *swapper) close() { _ = os.RemoveAll(s.staging) } // the next batch tries again

// same tells a missing file, which is nil, from an empty one.
func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// swap puts text at path if old is there; nil stands for no file. It returns
// what it found there. That can differ from old even when it has swapped, and
// then exists nowhere else.
func (s *swapper) swap(path string, old, text []byte) (found []byte, swapped bool, err error) {
	found, swapped, err = s.swapVia(path, old, text)
	if errors.Is(err, syscall.EXDEV) && s.staging != s.inner {
		s.close()
		s.staging = s.inner
		found, swapped, err = s.swapVia(path, old, text)
	}
	if dir := filepath.Dir(path); swapped && !slices.Contains(s.touched, dir) {
		s.touched = append(s.touched, dir)
	}
	return found, swapped, err
}

func (s *swapper) swapVia(path string, old, text []byte) (found []byte, swapped bool, err error) {
	temp := filepath.Join(s.staging, "swap")
	defer os.Remove(temp)
	if err := stage(temp, text, path); err != nil {
		return nil, false, err
	}
	if found, err = readFile(path); err != nil || !same(found, old) {
		return found, false, err
	}
	s.beforeSwap()
	switch {
	case text == nil:
		err = os.Rename(path, temp)
	case old == nil:
		err = renameNew(temp, path)
	default:
		err = exchange(temp, path)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.EINVAL):
		err = os.Rename(temp, path) // the check above is all that this file system allows
		return old, err == nil, err
	case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		found, err = readFile(path)
		return found, false, err
	case err != nil:
		return nil, false, &fs.PathError{Op: "replace", Path: path, Err: err}
	}
	found, err = readFile(temp)
	return found, true, err
}

// stage durably writes text, unless nil, with the mode of the file that it will replace.
func stage(temp string, text []byte, replaces string) error {
	if err := os.MkdirAll(filepath.Dir(temp), safefile.DirMode); err != nil || text == nil {
		return err
	}
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, safefile.FileMode)
	if err != nil {
		return err
	}
	if old, statErr := os.Lstat(replaces); statErr == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	_, writeErr := file.Write(text)
	return errors.Join(err, writeErr, file.Sync(), file.Close())
}

// sync makes the swaps durable, and the changes to some more folders.
func (s *swapper) sync(more []string) error {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(append(s.touched, more...)))) {
		if err := safefile.SyncDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
