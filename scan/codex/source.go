package codex

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"memsync/scan"
	"memsync/scan/project"
)

// lockWait outlasts a batch of memsync's own sink, not a run of Codex's model.
const lockWait = 500 * time.Millisecond

type source struct {
	// dir is a Codex home or, for a lone root, the root itself.
	dir    string
	roots  []Root
	masker scan.Masker
}

// Discover finds the home's memory: one source, or none while no root exists.
func (h Home) Discover(masker scan.Masker) scan.Discovery {
	var found scan.Discovery
	for _, root := range h.Roots() {
		found.Looked = append(found.Looked, root.Dir)
		found.Landmarks = append(found.Landmarks, root.Dir)
		switch info, err := os.Lstat(root.Dir); {
		case errors.Is(err, fs.ErrPermission):
			found.Problems = append(found.Problems, scan.File{Path: root.Dir, Err: err})
		case err != nil:
		case info.IsDir():
			found.Sources = []scan.Source{h.source(masker)}
		case info.Mode().Type() == fs.ModeSymlink:
			found.Problems = append(found.Problems, scan.File{Path: root.Dir, Err: &scan.SkipError{
				Cause: scan.Symlink, Reason: "a symlink, which Codex cannot use either; name it with --source",
			}})
		}
	}
	return found
}

func (h Home) source(masker scan.Masker) *source {
	return &source{dir: h.Dir, roots: h.Roots(), masker: masker}
}

// SourceAt returns the source for an absolute path that is a memory root, or
// has the shape of one. A home's two roots are one source, so naming either, or
// the user's Codex home itself, gives what [Home.Discover] does.
func SourceAt(dir string, masker scan.Masker) (scan.Source, bool) {
	if home, err := FindHome(); err == nil && home.hasRootAt(dir) {
		return home.source(masker), true
	}
	if !looksLikeRoot(dir) {
		return nil, false
	}
	if home := (Home{Dir: filepath.Dir(dir)}); home.hasRootAt(dir) {
		return home.source(masker), true
	}
	return &source{dir: dir, roots: []Root{{Dir: dir}}, masker: masker}, true
}

func (h Home) hasRootAt(dir string) bool {
	return slices.ContainsFunc(h.Roots(), func(root Root) bool {
		return root.Exists() && (sameFile(dir, root.Dir) || sameFile(dir, h.Dir))
	})
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// looksLikeRoot asks for more than a file's name, since a plain folder that
// passed for a root would have its notes made user-wide.
func looksLikeRoot(dir string) bool {
	for _, rel := range []string{rolloutDir, adHocExtension, ImportExtension, OwnExtension} {
		if scan.IsDir(filepath.Join(dir, rel)) {
			return true
		}
	}
	tree, err := scan.OpenTree(dir)
	if err != nil {
		return false
	}
	defer tree.Close()
	if doc, err := tree.Read(handbookFile, MaxHandbookBytes); err == nil && len(TaskGroups(doc.Raw)) > 0 {
		return true
	}
	doc, err := tree.Read(summaryFile, scan.MaxNoteBytes)
	return err == nil && slices.ContainsFunc(splitSummary(textOf(doc.Raw)), func(s Section) bool { return isIndexTitle(s.Title) })
}

func (s *source) Folder() scan.Folder {
	return scan.Folder{
		ID: s.dir, Dir: s.dir, Kind: scan.CodexMemory, Name: filepath.Base(s.dir),
		Origin: scan.Origin{Harness: scan.Codex},
		Claim:  project.Claim{Name: "codex"}, // for a file that cannot be read: each note has a claim of its own
	}
}

func (s *source) Subtrees() []scan.Subtree {
	var subtrees []scan.Subtree
	for _, root := range s.roots {
		subtrees = append(subtrees,
			scan.Subtree{Dir: root.Dir, Except: []string{extensionsDir}},
			scan.Subtree{Dir: filepath.Join(root.Dir, adHocDir)})
	}
	return subtrees
}

// Open holds Codex's locks until the reader is closed, since Codex writes in place.
func (s *source) Open(ctx context.Context) (scan.Reader, error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	r := newReader(s)
	for _, root := range s.roots {
		prefix := root.Name() + "/"
		if root.Dir == s.dir {
			prefix = ""
		} else if info, err := os.Lstat(root.Dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
			continue
		}
		lock, err := lockShared(ctx, root)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.add(root, prefix, lock)
	}
	if !slices.ContainsFunc(r.roots, func(root *openRoot) bool { return root.tree != nil }) {
		err := error(&fs.PathError{Op: "open Codex's memory in", Path: s.dir, Err: fs.ErrNotExist})
		if len(r.roots) > 0 {
			err = r.roots[0].err
		}
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// lockShared creates no lock file: where there is none, Codex is not writing.
func lockShared(ctx context.Context, root Root) (*flock.Flock, error) {
	lock := flock.New(root.LockPath(), flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryRLock()
	if err == nil && !locked {
		_, err = lock.TryRLockContext(ctx, 2*time.Millisecond)
	}
	switch {
	case err == nil, errors.Is(err, fs.ErrNotExist):
		return lock, nil
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("read %s: %w: Codex is updating its memory; run again when it has finished", root.Dir, scan.ErrBusy)
	}
	return nil, fmt.Errorf("lock %s: %w", root.LockPath(), err)
}
