package scan

import (
	"io/fs"
	"strings"
)

// Sub opens the folder at a path below t, following no link on the way.
func (t *Tree) Sub(rel string) (*Tree, error) {
	fail := func(err error) error {
		return &fs.PathError{Op: "open folder", Path: t.Abs(rel), Err: cause(err)}
	}
	if !fs.ValidPath(rel) {
		return nil, fail(fs.ErrInvalid)
	}
	name, rest, deeper := strings.Cut(rel, "/")
	folder, err := t.root.openDir(name)
	if err != nil {
		return nil, fail(err)
	}
	child := &Tree{path: t.Abs(name), root: folder}
	if !deeper {
		return child, nil
	}
	defer child.Close()
	return child.Sub(rest)
}
