package repair

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"memsync/scan"
	"memsync/scan/claude"
	"memsync/sink/safefile"
)

// textLines gives none for an index that is not text.
func textLines(index []byte) []string {
	text, _ := scan.Decode(index)
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// appendToIndex reads the index at the last moment, since an agent may be writing it too.
func appendToIndex(file string, lines []string) error {
	index, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return safefile.Write(file, claude.AppendLines(index, lines...))
}

// folderBatches holds the changes to each memory folder. No link below one is followed.
type folderBatches map[string]*safefile.Batch

func (f folderBatches) at(dir, file string) (*safefile.Batch, string) {
	if f[dir] == nil {
		f[dir] = safefile.NewBatch(dir, filepath.Join(dir, ".memsync-repair"))
	}
	return f[dir], path.Clean(filepath.ToSlash(strings.TrimPrefix(file, dir+string(filepath.Separator))))
}

func (f folderBatches) read(dir, file string) ([]byte, error) {
	batch, rel := f.at(dir, file)
	return batch.Read(rel)
}

func (f folderBatches) write(dir, file string, data []byte) error {
	batch, rel := f.at(dir, file)
	return batch.Write(rel, data)
}

func (f folderBatches) commit(ctx context.Context) error {
	for _, batch := range f {
		if err := batch.Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}
