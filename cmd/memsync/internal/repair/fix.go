// Package repair is the only code that changes a user's own notes. It works on
// raw bytes, never on masked text, and keeps line ends, encodings and modes.
package repair

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"memsync/scan"
	"memsync/scan/lint"
	"memsync/sink/safefile"
)

var errEdited = errors.New("it changed after it was checked, and is left as it is; run again")

// Fix applies a mend atomically, unless the file has changed since it was checked.
func Fix(mend lint.Mend) error {
	if err := replaceIfSame(mend.Path, mend.Old, mend.New); err != nil {
		return fmt.Errorf("fix %s: %w", mend.Path, err)
	}
	return nil
}

func replaceIfSame(path string, old, mended []byte) error {
	dir := filepath.Dir(path)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".memsync-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(mended)
	if err := errors.Join(err, temp.Chmod(info.Mode().Perm()), temp.Sync(), temp.Close()); err != nil {
		return err
	}

	// Agents take no lock, so compare last, after the slow flush.
	tree, err := scan.OpenTree(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	current, err := tree.Read(filepath.Base(path), scan.MaxNoteBytes)
	if err != nil {
		return err
	}
	if !bytes.Equal(current.Raw, old) {
		return errEdited
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	return safefile.SyncDir(dir)
}
