package service

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"memsync/cmd/memsync/internal/term"
)

// A Spec is the command that the service runs.
type Spec struct {
	Program string   `json:"program"`
	Args    []string `json:"args"`
	// Dir is the working directory.
	Dir string `json:"dir"`
	// Env holds NAME=value pairs, which add to the manager's own.
	Env []string `json:"env"`
}

// A service starts without the shell's environment. These variables decide what
// is read and where it goes, so they are carried over. None of them is a key.
var (
	pathVariables = [...]string{
		"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "CLAUDE_MEM_DATA_DIR",
		"OPENVIKING_CLI_CONFIG_FILE", "OPENVIKING_CONFIG_FILE",
	}
	settingVariables = [...]string{
		"CLAUDE_MEM_WORKER_HOST", "CLAUDE_MEM_WORKER_PORT", "CLAUDE_MEM_EXCLUDED_PROJECTS",
		"OPENVIKING_ACCOUNT", "OPENVIKING_USER", "OPENVIKING_PEER_ID", "OPENVIKING_PEER_SOURCE", "OPENVIKING_WORKSPACE_PEER",
		"OPENVIKING_BYPASS_SESSION_PATTERNS", "OPENVIKING_CAPTURE_FILTERS",
		"OPENVIKING_AUTH_MODE", "OPENVIKING_CREDENTIAL_SOURCE", "OPENVIKING_CREDENTIALS_SOURCE",
	}
	// An address is carried over unless it has room for a key.
	addressVariables = [...]string{"OPENVIKING_URL", "OPENVIKING_BASE_URL", "OPENVIKING_MCP_URL"}
)

// NewSpec returns the Spec that runs this program with args in the folder dir,
// with the settings of this shell.
func NewSpec(dir string, args ...string) (Spec, error) {
	program, err := stablePath()
	if err != nil {
		return Spec{}, fmt.Errorf("find this program: %w", err)
	}
	env, err := carriedEnv()
	if err != nil {
		return Spec{}, err
	}
	for _, text := range slices.Concat([]string{program, dir}, args, env) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return Spec{}, fmt.Errorf("%q cannot go into a service's file; use text without control characters, in UTF-8", text)
		}
	}
	return Spec{Program: program, Args: args, Dir: dir, Env: env}, nil
}

// stablePath prefers the path that the program was called by. A package
// manager's link outlives an upgrade, and the file that it leads to does not.
func stablePath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if called, err := exec.LookPath(os.Args[0]); err == nil && sameFile(called, self) {
		return filepath.Abs(called)
	}
	return self, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func carriedEnv() ([]string, error) {
	var env []string
	carry := func(name, value string) {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range pathVariables {
		path := os.Getenv(name)
		// The XDG specification has a relative value ignored, and the service has
		// another working directory. A "~" is for the variable's reader to expand.
		if path != "" && !strings.HasPrefix(name, "XDG_") && !strings.HasPrefix(path, "~") {
			var err error
			if path, err = filepath.Abs(path); err != nil {
				return nil, fmt.Errorf("make %s absolute: %w", name, err)
			}
		}
		carry(name, path)
	}
	for _, name := range settingVariables {
		carry(name, os.Getenv(name))
	}
	for _, name := range addressVariables {
		if !mayHoldKey(os.Getenv(name)) {
			carry(name, os.Getenv(name))
		}
	}
	// For git and the commands of exec sinks.
	search := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	carry("PATH", strings.Join(search, string(filepath.ListSeparator)))
	return env, nil
}

func mayHoldKey(address string) bool { return strings.ContainsAny(address, "@?") }

// ShellOnly names the variables that are set here, that a sink of this kind
// reads, and that the service will lack because they hold a key.
func ShellOnly(sinkKind string) []string {
	var names []string
	switch sinkKind {
	case "claude-mem":
		names = []string{"CLAUDE_MEM_LOCAL_API_TOKEN"}
	case "openviking":
		names = []string{"OPENVIKING_API_KEY", "OPENVIKING_BEARER_TOKEN"}
		for _, name := range addressVariables {
			if mayHoldKey(os.Getenv(name)) {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return os.Getenv(name) == "" })
}

// CommandLine returns the command, without its environment, as a POSIX shell takes it.
func (s Spec) CommandLine() string {
	words := append([]string{s.Program}, s.Args...)
	for i, word := range words {
		words[i] = term.Word(word)
	}
	return strings.Join(words, " ")
}

// IsTemporary reports whether the program was built by `go run`, and so will soon be gone.
func (s Spec) IsTemporary() bool { return isTemporaryBuild(s.Program) }

// isTemporaryBuild reports whether program lies in the go command's work folder or build cache.
func isTemporaryBuild(program string) bool {
	return regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{2}/[0-9a-f]{64}-d)/[^/]+$`).MatchString(filepath.ToSlash(program))
}
