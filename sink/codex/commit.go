package codex

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sync/errgroup"

	"memsync/scan/codex"
	"memsync/sink/safefile"
)

// commit writes a receipt before its file and drops it after, so that no crash
// leaves a file that an undo would take for Codex's.
func (d *draft) commit(ctx context.Context) error {
	for rel, removal := range d.removals {
		if !removal.keepFile {
			if err := d.files.Remove(rel); err != nil {
				return err
			}
		}
	}
	if len(d.places) > 0 && !d.root.Exists() {
		if err := d.receipts.noteNewRoot(); err != nil {
			return err
		}
	}
	var saving errgroup.Group
	saving.Go(func() error { return d.receipts.save(ctx) })
	if err := cmp.Or(d.files.CommitAfter(ctx, saving.Wait), saving.Wait()); err != nil || len(d.thinned) == 0 {
		return err
	}
	for _, removal := range d.removals {
		if removal.receipt != nil {
			removal.receipt.drop(removal.key)
		}
	}
	for _, tidy := range []func(context.Context) error{d.receipts.save, d.dropScopes, d.dropInstructions, d.dropRoot} {
		if err := tidy(ctx); err != nil {
			return err
		}
	}
	return nil
}

// dropScopes removes the places that have no note left, as Codex's import would.
func (d *draft) dropScopes(ctx context.Context) error {
	for p := range d.thinned {
		if holdsOnly(d.abs(p.dir), scopeFile) {
			if err := d.files.Remove(p.dir + "/" + scopeFile); err != nil && !errors.Is(err, safefile.ErrBlocked) {
				return err
			}
		}
	}
	return d.files.Commit(ctx)
}

// holdsOnly also accepts an empty folder, which a killed run may have left.
func holdsOnly(dir, name string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(2)
	return len(names) == 0 || len(names) == 1 && names[0] == name
}

// dropInstructions removes memsync's own instructions once they describe
// nothing, or after an undo nothing but what Codex imported.
func (d *draft) dropInstructions(ctx context.Context) error {
	for extension := range instructions {
		undone := d.undoing && extension == codex.ImportExtension && !d.receipts.any()
		if (undone || !exists(d.abs(extension+"/"+codex.ResourcesDir))) && d.hasOwnInstructions(extension) {
			if err := d.files.Remove(extension + "/" + instructionsFile); err != nil {
				return err
			}
		}
	}
	return d.files.Commit(ctx)
}

// dropRoot ends an undo. The root goes if memsync made it and Codex has not used it.
func (d *draft) dropRoot(ctx context.Context) error {
	if !d.undoing || !d.receipts.madeRoot() || d.receipts.any() || exists(d.abs(codex.OwnExtension)) {
		return nil
	}
	if holdsOnly(d.root.Dir, "") {
		if err := os.Remove(d.root.Dir); err != nil {
			return err
		}
	}
	return d.receipts.forgetNewRoot(ctx)
}

// exists takes what cannot be looked at to be there, so that nothing is tidied away on a guess.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
