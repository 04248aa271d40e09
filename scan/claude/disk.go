package claude

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Disk searches the file system for the directories that have a given folder
// name. It lists each directory once, so use a new one for each pass. The zero
// value is ready for use.
type Disk struct {
	// byName holds the directories seen so far, by the name that they encode to.
	byName map[string][]string
	listed map[string]bool
}

// Named returns the directories that encode to name, sorted. It enters only
// those whose own encoding begins the name, and follows no link.
func (d *Disk) Named(name string) []string {
	top := "/"
	if runtime.GOOS == "windows" && strings.Index(name, "--") == 1 {
		top = strings.ToUpper(name[:1]) + `:\`
	}
	if !filepath.IsAbs(top) || !strings.HasPrefix(strings.ToUpper(name), dashed(top)) {
		return nil
	}
	if d.listed == nil {
		d.byName, d.listed = map[string][]string{}, map[string]bool{}
	}
	fileUnder(d.byName, top)
	d.list(top)
	for end := range len(name) {
		if name[end] == '-' {
			for _, dir := range d.byName[name[:end]] {
				d.list(dir)
			}
		}
	}
	return slices.Sorted(slices.Values(d.byName[name]))
}

func (d *Disk) list(dir string) {
	if d.listed[dir] {
		return
	}
	d.listed[dir] = true
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed offers no candidates
	for _, entry := range entries {
		if entry.IsDir() {
			fileUnder(d.byName, filepath.Join(dir, entry.Name()))
		}
	}
}
