package pass

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"memsync/scan"
	"memsync/scan/claude"
)

// addVanished adds the folders that have a ledger and were not found, so that
// their notes are held.
func (p *pass) addVanished(found *survey) error {
	recorded, err := p.db.Folders()
	discovered := map[string]bool{}
	for _, source := range found.Sources {
		discovered[source.Folder().ID] = true
	}
	if p.Erase != nil {
		recorded = append(recorded, *p.Erase.Folder)
	}
	for _, folder := range recorded {
		if discovered[folder.ID] {
			continue
		}
		discovered[folder.ID] = true
		info, statErr := os.Lstat(folder.Dir)
		gone := statErr != nil || !info.IsDir() || folder.Dir == p.config.Codex.Dir // Codex's home outlasts its roots
		asked := p.everyFolder || slices.Contains(p.Folders, folder.ID)
		switch {
		case asked && !gone && isSingleProject(&folder):
			found.Sources = append(found.Sources, claude.NewSource(folder))
		case asked, gone && folder.Kind != scan.Plain:
			found.Sources = append(found.Sources, vanished{folder, whyVanished(folder.Dir)})
		case folder.Kind == scan.Plain:
			found.Sources = append(found.Sources, vanished{folder, errDormant})
		}
	}
	return err
}

// errDormant is for a plain folder that is no longer named. It is not read, but
// filters still withdraw its notes.
var errDormant = errors.New("not a source any more")

// whyVanished tells a folder that is gone from one that cannot be read, whose notes may well be there.
func whyVanished(dir string) error {
	_, err := os.ReadDir(dir)
	if err == nil || errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	}
	return err
}

// vanished is a source that fails to open.
type vanished struct {
	folder scan.Folder
	why    error
}

func (v vanished) Folder() scan.Folder                       { return v.folder }
func (v vanished) Subtrees() []scan.Subtree                  { return nil }
func (v vanished) Open(context.Context) (scan.Reader, error) { return nil, v.why }
