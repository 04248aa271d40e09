// Package setup changes what `memsync setup` changes outside memsync: it writes
// the first configuration, and registers the hooks and the MCP server with the agents.
package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"memsync/cmd/memsync/internal/config"
	"memsync/cmd/memsync/internal/term"
	"memsync/scan"
	"memsync/scan/project"
	"memsync/sink/safefile"
)

// An Agent is a harness that is on this machine.
type Agent struct {
	Harness   scan.Harness
	Name, Dir string
	// HooksFile and ServersFile are where its hooks and MCP servers are registered.
	HooksFile, ServersFile string
}

// Agents returns the harnesses that have a folder here.
func Agents(cfg *config.Config) []Agent {
	return slices.DeleteFunc([]Agent{
		{scan.Claude, "Claude Code", cfg.Claude.Dir, cfg.Claude.SettingsFile(), cfg.Claude.StateFile},
		{scan.Codex, "Codex", cfg.Codex.Dir, filepath.Join(cfg.Codex.Dir, "hooks.json"), cfg.Codex.ConfigPath()},
	}, func(agent Agent) bool {
		_, err := os.Stat(agent.Dir)
		return err != nil
	})
}

var hookEvents = []string{"SessionStart", "UserPromptSubmit"}

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type server struct {
	Type    string   `json:"type" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
	// EnvVars is needed because Codex gives a server almost no environment.
	EnvVars []string `json:"-" toml:"env_vars"`
}

var serverPath = []string{"mcpServers", "memsync"}

// Register makes the agent run program for its hooks and as an MCP server.
func (a Agent) Register(program string) error {
	command := term.Word(filepath.ToSlash(program)) + " hook " + string(a.Harness)
	err := editJSON(a.HooksFile, func(f *jsonFile) error {
		for _, event := range hookEvents {
			path := []string{"hooks", event}
			if group, found := a.ourHook(f, path); found && group.Hooks[0].Command == command {
				continue
			}
			a.dropHook(f, path)
			if err := f.push(path, hookGroup{[]hook{{"command", command, 5}}}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	mcp := server{Type: "stdio", Command: program, Args: []string{"mcp"}, EnvVars: []string{"XDG_DATA_HOME"}}
	if a.Harness == scan.Codex {
		return edit(a.ServersFile, func(text string) (string, error) { return withServer(text, mcp) })
	}
	return editJSON(a.ServersFile, func(f *jsonFile) error {
		var registered server
		if decode(f.find(serverPath...), &registered) && registered.Command == program {
			return nil
		}
		return f.set(serverPath, mcp)
	})
}

// Unregister takes Register back.
func (a Agent) Unregister() error {
	err := editJSON(a.HooksFile, func(f *jsonFile) error {
		for _, event := range hookEvents {
			a.dropHook(f, []string{"hooks", event})
		}
		return nil
	})
	if a.Harness == scan.Codex {
		return errors.Join(err, edit(a.ServersFile, withoutServer))
	}
	return errors.Join(err, editJSON(a.ServersFile, func(f *jsonFile) error {
		if f.find(serverPath...) != nil {
			f.remove(serverPath)
		}
		return nil
	}))
}

// HookProgram returns the memsync that the agent runs at each prompt, or "".
func (a Agent) HookProgram() (program string, err error) {
	err = editJSON(a.HooksFile, func(f *jsonFile) error {
		if group, found := a.ourHook(f, []string{"hooks", "UserPromptSubmit"}); found {
			quoted := strings.TrimSuffix(group.Hooks[0].Command, " hook "+string(a.Harness))
			program = strings.ReplaceAll(strings.Trim(quoted, `'"`), `'\''`, "'")
		}
		return nil
	})
	return program, err
}

func (a Agent) isOurs(element hujson.Value) bool {
	var group hookGroup
	if !decode(&element, &group) || len(group.Hooks) != 1 {
		return false
	}
	program, isHook := strings.CutSuffix(group.Hooks[0].Command, " hook "+string(a.Harness))
	return isHook && strings.Contains(filepath.Base(program), "memsync")
}

func (a Agent) ourHook(f *jsonFile, path []string) (group hookGroup, found bool) {
	elements := *f.elements(path)
	at := slices.IndexFunc(elements, a.isOurs)
	return group, at >= 0 && decode(&elements[at], &group)
}

func (a Agent) dropHook(f *jsonFile, path []string) {
	if _, found := a.ourHook(f, path); !found {
		return
	}
	elements := f.elements(path)
	if *elements = slices.DeleteFunc(*elements, a.isOurs); isOursAndEmpty(f.find(path...).Value) {
		f.remove(path)
	}
}

func editJSON(path string, change func(*jsonFile) error) error {
	return edit(path, func(text string) (string, error) {
		f, err := parseJSON(text)
		if err != nil {
			return "", err
		}
		before := f.String()
		if err := change(f); err != nil || f.String() == before {
			return text, err
		}
		return f.String(), nil
	})
}

// edit rewrites a settings file, through a link if it is one. A missing file is
// empty, and one that becomes empty is removed.
func edit(path string, change func(text string) (string, error)) error {
	return safefile.Update(project.RealPath(path), func(raw []byte) ([]byte, error) {
		text := strings.TrimPrefix(string(raw), "\uFEFF")
		changed, err := change(text)
		switch {
		case err != nil:
			return nil, fmt.Errorf("edit %s: %w; mend the file and run setup again", path, err)
		case changed == text:
			return raw, nil
		case changed == "":
			return nil, nil
		}
		return slices.Concat(raw[:len(raw)-len(text)], []byte(changed)), nil
	})
}
