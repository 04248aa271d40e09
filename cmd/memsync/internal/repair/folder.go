package repair

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"memsync/scan"
	"memsync/scan/claude"
	"memsync/sink/safefile"
)

// textLines gives none for an index that is not text.
func textLines(index []byte) []string {
	text, _ := scan.Decode(index)
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

var byteOrders = map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian}

// appendToIndex keeps the index's encoding.
func appendToIndex(file string, lines []string) error {
	return safefile.Update(file, func(index []byte) ([]byte, error) {
		order, isUTF16 := byteOrders[string(index[:min(len(index), 2)])]
		if !isUTF16 {
			return claude.AppendLines(index, lines...), nil
		}
		utf16 := unicode.UTF16(order, unicode.UseBOM)
		text, err := utf16.NewDecoder().Bytes(index)
		if err != nil {
			return nil, err
		}
		return utf16.NewEncoder().Bytes(claude.AppendLines(text, lines...))
	})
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
