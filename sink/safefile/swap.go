package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Same tells a missing file, which is nil, from an empty one.
func Same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// Swap puts text at path if old is there; nil stands for no file. It is for
// files that an agent writes without a lock, where a check followed by a plain
// rename could lose what was saved in between.
//
// It returns what it found at path. That can differ from old even when it has
// swapped, and then exists nowhere else. The text is staged at temp, and files
// are read with read, which gives nil for a missing one. The caller syncs the folder.
func Swap(path, temp string, old, text []byte, read func(path string) ([]byte, error)) (found []byte, swapped bool, err error) {
	defer os.Remove(temp)
	if text != nil {
		if err := stage(temp, text, path); err != nil {
			return nil, false, err
		}
	}
	if found, err = read(path); err != nil || !Same(found, old) {
		return found, false, err
	}
	switch {
	case text == nil:
		err = rename(path, temp)
	case old == nil:
		err = renameNew(temp, path)
	default:
		err = exchange(temp, path)
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, syscall.EINVAL):
		err = rename(temp, path) // the check above is all that this file system allows
		return old, err == nil, err
	case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		found, err = read(path)
		return found, false, err
	case err != nil:
		return nil, false, &fs.PathError{Op: "replace", Path: path, Err: err}
	}
	if found, err = read(temp); found == nil {
		found = old // there was none, or another memsync took it for a leftover
	}
	return found, true, err
}

// MaxTries bounds the attempts on a file that somebody else keeps writing.
const MaxTries = 100

// ErrContended means that [MaxTries] were not enough.
var ErrContended = errors.New("it keeps changing; run again")

// Update durably replaces the file at path with what change makes of it; nil
// stands for no file. What another program saves meanwhile is changed in its
// turn or, if change fails on it, left as saved. A link at path is refused.
func Update(path string, change func(text []byte) ([]byte, error)) error {
	live, err := readPlain(path)
	for latest, try := live, 0; err == nil; try++ {
		wanted, refusal := change(latest)
		if refusal != nil {
			wanted = latest
		}
		if Same(wanted, live) {
			return refusal
		}
		if err = MakeDir(filepath.Dir(path)); try == MaxTries {
			err = ErrContended
		}
		if err != nil {
			break
		}
		var swapped bool
		switch latest, swapped, err = Swap(path, tempBeside(path), live, wanted, readPlain); {
		case err != nil:
		case !swapped:
			live = latest
		case Same(latest, live):
			return errors.Join(refusal, SyncDir(filepath.Dir(path)))
		default:
			live = wanted
		}
	}
	return fmt.Errorf("write %s: %w", path, Advise(err))
}

func readPlain(path string) ([]byte, error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, ErrBlocked
	}
	data, err := os.ReadFile(path)
	return data, ignoreMissing(err)
}
