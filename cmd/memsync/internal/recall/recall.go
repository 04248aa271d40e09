// Package recall hands notes from the store to people and agents: it finds the
// note that a command names, answers the agents' hooks, and serves MCP.
package recall

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"memsync/cmd/memsync/internal/config"
	"memsync/scan/project"
	"memsync/sink/store"
	"memsync/state"
)

// ProjectAround returns the project of an absolute directory, through worktrees, clones and relinks.
func ProjectAround(paths config.Paths, dir string) (project.Project, error) {
	decisions, err := state.LoadDecisions(paths.Decisions())
	if err != nil {
		return project.Project{}, err
	}
	return project.NewRegistry(decisions.Projects).Around(dir), nil
}

// ScopeOf returns what may be offered in a project: its own notes and the user-wide ones.
func ScopeOf(here project.Project) store.Scope {
	// Notes that could not be read again when the project gained its remote are still filed by its path.
	return store.Scope{Projects: append(slices.Compact([]string{here.ID, project.PathID(here.Path)}), project.UserWide.ID)}
}

// Find returns the notes, in any state, that name stands for: the one with that
// id, or those of the file at that path. It fails if there are none.
func Find(ctx context.Context, reader *store.Reader, name string) ([]store.Note, error) {
	if note, found, err := reader.WithID(ctx, name); found || err != nil {
		return []store.Note{note}, err
	}
	path, err := config.Absolute(name, "")
	if err != nil {
		return nil, err
	}
	notes, err := reader.Named(ctx, filepath.Base(path))
	if err != nil {
		return nil, err
	}
	dir := project.RealPath(filepath.Dir(path))
	notes = slices.DeleteFunc(notes, func(note store.Note) bool { return project.RealPath(filepath.Dir(note.Path)) != dir })
	if len(notes) == 0 {
		return nil, fmt.Errorf("the store has no note %s; give a note's path, or an id from `memsync search` or `memsync log`", name)
	}
	return notes, nil
}
