package claude

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"memsync/sink/safefile"
)

// A swapper makes the swaps of one memory folder; see [safefile.Swap].
type swapper struct {
	staging string
	// inner is the staging folder for a memory folder on another file system.
	inner string
	// touched lists the folders that have changed.
	touched []string
	read    func(path string) ([]byte, error)
}

func newSwapper(staging, memoryDir string) *swapper {
	return &swapper{staging: staging, inner: filepath.Join(memoryDir, stagingName), read: readFile}
}

func (s *swapper) close() { _ = os.RemoveAll(s.staging) } // the next batch tries again

func (s *swapper) swap(path string, old, text []byte) (found []byte, swapped bool, err error) {
	found, swapped, err = s.swapVia(path, old, text)
	if errors.Is(err, safefile.ErrCrossDevice) && s.staging != s.inner {
		s.close()
		s.staging = s.inner
		found, swapped, err = s.swapVia(path, old, text)
	}
	if dir := filepath.Dir(path); swapped && !slices.Contains(s.touched, dir) {
		s.touched = append(s.touched, dir)
	}
	return found, swapped, safefile.Advise(err)
}

func (s *swapper) swapVia(path string, old, text []byte) (found []byte, swapped bool, err error) {
	if err := os.MkdirAll(s.staging, safefile.DirMode); err != nil {
		return nil, false, err
	}
	return safefile.Swap(path, filepath.Join(s.staging, "swap"), old, text, s.read)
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
