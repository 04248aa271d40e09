package claude

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/blake3"

	"memsync/scan"
	"memsync/scan/claude"
	"memsync/sink/safefile"
)

// made is what memsync made in order to deliver, and so takes away with the
// last copy. It is kept in the header of the copies' index.
type made struct {
	// folders counts the memory folder and its parents.
	folders int
	// index is the hash of MEMORY.md as it was made, less the pointer, or else foundIndex.
	index string
}

const (
	foldersKey = "made_folders"
	indexKey   = "made_index"
	foundIndex = "no"
)

func (m made) fields() []scan.Field {
	return []scan.Field{{Key: foldersKey, Value: strconv.Itoa(m.folders)}, {Key: indexKey, Value: m.index}}
}

func hashOf(index []byte) string { return scan.Hash(blake3.Sum256(index)).String()[:32] }

func (j *job) indexPath() string { return filepath.Join(j.dir, claude.IndexName) }

// recall returns what was made earlier, and what is about to be.
func (j *job) recall(p *plan, delivering bool) (made, error) {
	var m made
	for _, rel := range p.versions[listingName] {
		text, err := p.read(rel)
		if err != nil {
			return m, err
		}
		if fields, _ := scan.SplitFrontmatter(string(text)); valueOf(fields, indexKey) != "" {
			m.index = valueOf(fields, indexKey)
			m.folders, _ = strconv.Atoi(valueOf(fields, foldersKey)) // if it was edited away, the folders stay
		}
	}
	index, err := readFile(j.indexPath())
	switch {
	case err != nil && !errors.Is(err, errNotPlain):
		return m, err
	case index == nil && delivering:
		if p.firstIndex, err = ownNotes(j.dir, j.masker); errors.Is(err, fs.ErrNotExist) {
			p.firstIndex, m.folders, err = []byte{}, 1, nil
			if _, err := os.Lstat(filepath.Dir(j.dir)); err != nil && j.inProjects {
				m.folders++
			}
		}
		m.index = hashOf(p.firstIndex)
		return m, err
	case m.index != "":
	case len(index) > 0 && len(claude.StripPointer(index)) == 0:
		m.index = hashOf(nil) // the record was wiped, and a lone pointer is ours
	default:
		m.index = foundIndex
	}
	return m, nil
}

// point returns MEMORY.md as the plan wants it. nil stands for no file.
func (p *plan) point(index []byte) []byte {
	switch {
	case bytes.IndexByte(index, 0) >= 0:
		return index
	case p.pointer != "" && index == nil:
		return claude.WithPointer(p.firstIndex, p.pointer)
	case p.pointer != "":
		return claude.WithPointer(index, p.pointer)
	}
	own := claude.StripPointer(index)
	if hashOf(own) == p.made.index {
		return nil
	}
	return own
}

// updateIndex applies change to the file at path, which Claude Code writes
// without a lock. Whatever Claude Code saved meanwhile is changed in its turn.
// It returns the text that it left.
func updateIndex(files *swapper, path string, change func(index []byte) []byte) ([]byte, error) {
	live, err := readFile(path)
	if errors.Is(err, errNotPlain) {
		return nil, nil // never given a pointer; Check reports it
	}
	// late holds lines of a version that was in place too briefly for its writer to build on.
	var late []string
	for latest, try := live, 0; err == nil && try < safefile.MaxTries; try++ {
		wanted := change(claude.AppendLines(latest, newLines(late, latest)...))
		if safefile.Same(wanted, live) {
			return live, nil
		}
		var swapped bool
		latest, swapped, err = files.swap(path, live, wanted)
		switch {
		case err != nil, swapped && safefile.Same(latest, live):
			return wanted, err
		case swapped:
			late, live = append(late, newLines(linesOf(claude.StripPointer(latest)), live)...), wanted
		default:
			live = latest
		}
	}
	if err == nil {
		err = &fs.PathError{Op: "update", Path: path, Err: safefile.ErrContended}
	}
	return nil, err
}

func linesOf(index []byte) []string {
	return strings.FieldsFunc(string(index), func(r rune) bool { return r == '\n' || r == '\r' || r == '\uFEFF' })
}

// newLines returns those of lines that index lacks.
func newLines(lines []string, index []byte) []string {
	has := map[string]bool{}
	for _, line := range linesOf(index) {
		has[line] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return has[line] })
}
