package project

import (
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// A Place is a project's root and its normalised remote.
type Place struct {
	Root   string `json:"root"`
	Remote string `json:"remote,omitempty"`
	// Repository tells a repository whose remote was changed from another one put in its place.
	Repository string `json:"repository,omitempty"`
	// Takeover is set once another repository has been put here.
	Takeover Takeover `json:"takeover,omitzero"`
}

// A Takeover is one repository's taking the path of another. Notes name only
// the path, so their times have to say whose they are.
type Takeover struct {
	// Former is the remote of the repository that was here.
	Former string `json:"former"`
	// It happened after Earliest and before Latest, in nanoseconds since 1970.
	Earliest int64 `json:"earliest"`
	Latest   int64 `json:"latest"`
}

// look returns how a directory stands now, given how it stood before.
func look(dir string, before Place) Place {
	dir = RealPath(dir)
	place, gitDir := Place{Root: dir}, ""
	if checkout, ok := Locate(dir); ok {
		place.Root, gitDir = checkout.Root, checkout.CommonDir
	} else if filepath.Ext(dir) == ".git" || filepath.Base(dir) == ".bare" {
		gitDir = dir // the root of a bare repository's worktrees
	}
	place.Remote, place.Takeover = remoteOf(gitDir), before.Takeover
	var made int64
	place.Repository, made = birthOf(gitDir)
	replaced := before.Remote != "" && place.Remote != before.Remote && place.Repository != before.Repository
	if !replaced {
		return place
	}
	place.Takeover.Latest = time.Now().UnixNano()
	// Of three or more that have been here, only the first and the last can be told apart.
	if before.Takeover.Former == "" {
		place.Takeover.Former, place.Takeover.Earliest = before.Remote, min(made, place.Takeover.Latest)
	}
	return place
}

// birthOf identifies a repository by a file that git writes once, when it makes it.
func birthOf(gitDir string) (identity string, made int64) {
	if gitDir == "" {
		return "", 0
	}
	info, err := os.Stat(filepath.Join(gitDir, "description"))
	if err != nil {
		return "unknown", 0
	}
	made = info.ModTime().UnixNano()
	return strconv.FormatInt(made, 36), made
}
