package share

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"memsync/scan"
	layout "memsync/scan/share"
	"memsync/sink/safefile"
)

// recheckAfter is how long a checkout is trusted. Git does not flush the files
// that it writes, so a power cut may leave some empty.
const recheckAfter = 10 * time.Minute

// index returns the path of the index for the machine's folder called name.
// With one each, no checkout can touch another machine's files.
func (g *Git) index(name string) string {
	return filepath.Join(g.gitDir(), "index-"+scan.NoteID(name, ""))
}

// withIndex runs git commands in dir and returns the last one's output. The
// index is out of its place until all succeed, so a crash leaves no index
// rather than a wrong or locked one.
func (g *Git) withIndex(ctx context.Context, name, dir string, calls ...call) (out string, err error) {
	scratch := filepath.Join(g.gitDir(), "busy")
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, safefile.DirMode)); err != nil {
		return "", err
	}
	// A killed memsync's git may still be running, with the name that it was given.
	busy := filepath.Join(scratch, strconv.Itoa(os.Getpid()))
	if err := os.Rename(g.index(name), busy); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, c := range calls {
		c.dir, c.env = dir, []string{"GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + busy}
		if out, err = g.runCall(ctx, c); err != nil {
			return "", err
		}
	}
	return out, os.Rename(busy, g.index(name))
}

// checkOut makes a machine's folder equal to its entry.
func (g *Git) checkOut(ctx context.Context, entry treeEntry, durable bool) error {
	name := string(entry.Name)
	dir, readTree := filepath.Join(g.share, name), call{args: []string{"read-tree", "--reset", "-u", entry.Object}}
	if scan.Exists(dir) && scan.Exists(g.index(name)) {
		_, err := g.withIndex(ctx, name, dir, readTree)
		return err
	}
	// Without an index, git would not know which files are stale.
	fresh := filepath.Join(g.gitDir(), "checkout")
	defer os.RemoveAll(fresh)
	if err := errors.Join(os.RemoveAll(g.index(name)), os.RemoveAll(fresh), os.Mkdir(fresh, safefile.DirMode)); err != nil {
		return err
	}
	if _, err := g.withIndex(ctx, name, fresh, readTree); err != nil {
		return err
	}
	if durable {
		err := filepath.WalkDir(fresh, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, safefile.SyncDir(path)) })
		if err != nil {
			return err
		}
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(fresh, dir)
}

// recoverOwn takes this machine's folder from the remote when the clone has none.
func (g *Git) recoverOwn(ctx context.Context, r *record) error {
	own := r.folderOf(g.id.Machine)
	if s, err := g.locate(); err != nil || s.exists || own.Object == "" {
		return err
	}
	return g.checkOut(ctx, own, true)
}

// checkOutOthers goes on past a machine whose folder git refuses.
func (g *Git) checkOutOthers(ctx context.Context) error {
	r := g.load()
	var problems []error
	now, changed := map[string]string{}, false
	for _, entry := range r.Root {
		name, machine := string(entry.Name), entry.machine()
		if machine == "" || strings.EqualFold(machine, g.id.Machine) {
			continue
		}
		now[name] = entry.Object
		index, err := os.Stat(g.index(name))
		if err == nil && r.CheckedOut[name] == entry.Object && time.Since(index.ModTime()).Abs() < recheckAfter && scan.Exists(filepath.Join(g.share, name)) {
			continue
		}
		if err := g.checkOut(ctx, entry, false); err != nil {
			problems, now[name] = append(problems, fmt.Errorf("%s: %w", name, err)), ""
		}
		changed = changed || now[name] != r.CheckedOut[name]
	}
	present, err := layout.MachineDirs(g.share)
	for machine, name := range present {
		if _, kept := now[name]; !kept && machine != g.id.Machine {
			problems = append(problems, os.RemoveAll(filepath.Join(g.share, name)))
		}
	}
	if r.CheckedOut = now; changed {
		problems = append(problems, g.save(r))
	}
	return errors.Join(append(problems, err)...)
}

// push commits this machine's folder on top of the remote's tip, and pushes that.
func (g *Git) push(ctx context.Context) error {
	s, err := g.locate()
	if err != nil {
		return err
	}
	name := filepath.Base(s.dir)
	if err := os.RemoveAll(filepath.Join(s.dir, stagingDir)); err != nil {
		return err
	}
	add := call{args: []string{"add", "--all", "--force", "."}}
	if !scan.Exists(g.index(name)) {
		// Every file is new. Git streams "big" files into one pack, which a push sends as it is.
		add.settings = []string{"core.bigFileThreshold=1"}
	}
	tree, err := g.withIndex(ctx, name, s.dir, add, call{args: []string{"write-tree"}})
	if err != nil {
		return err
	}
	r := g.load()
	if own := (treeEntry{"040000", "tree", tree, layout.Exact(name)}); !slices.Contains(r.Root, own) {
		r.Root = append(slices.DeleteFunc(r.Root, func(e treeEntry) bool { return e.Name == own.Name || e.machine() == g.id.Machine }), own)
		if r.Tip, err = g.commit(ctx, r.Root, r.Tip); err != nil {
			return err
		}
		if _, err := g.run(ctx, "push", "--quiet", "--no-verify", "--no-recurse-submodules", "--", g.remote.public, r.Tip+":"+r.Branch); err != nil {
			return err
		}
		if _, err := g.run(ctx, "update-ref", tipRef, r.Tip); err != nil {
			return err
		}
		_, _ = g.run(ctx, "gc", "--auto", "--quiet") // only saves space
	}
	r.Pushed = tree
	return g.save(r)
}

func (g *Git) commit(ctx context.Context, root []treeEntry, parent string) (string, error) {
	var listing strings.Builder
	for _, e := range root {
		fmt.Fprintf(&listing, "%s %s %s\t%s\x00", e.Mode, e.Type, e.Object, e.Name)
	}
	tree, err := g.runCall(ctx, call{args: []string{"mktree", "-z"}, input: listing.String()})
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Update the notes of " + g.id.Host, tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	return g.run(ctx, args...)
}
