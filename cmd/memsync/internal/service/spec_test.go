package service

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEnvironmentIsCarriedButNoKey(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, value := range map[string]string{
		"CLAUDE_CONFIG_DIR":            "relative",
		"CODEX_HOME":                   "",
		"XDG_DATA_HOME":                dir,
		"PATH":                         strings.Join([]string{".", dir, "bin"}, string(os.PathListSeparator)),
		"CLAUDE_MEM_EXCLUDED_PROJECTS": "private/*",
		"CLAUDE_MEM_LOCAL_API_TOKEN":   "fake-key",
		"OPENVIKING_URL":               "http://localhost:1",
		"OPENVIKING_BASE_URL":          "http://me:fake-key@localhost:1",
		"OPENVIKING_MCP_URL":           "",
		"OPENVIKING_API_KEY":           "fake-key",
		"OPENVIKING_BEARER_TOKEN":      "",
		"XDG_SOMETHING_ELSE":           "fake-key",
	} {
		t.Setenv(name, value)
	}
	spec, err := NewSpec(dir, "watch")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"CLAUDE_CONFIG_DIR=" + filepath.Join(dir, "relative"), "XDG_DATA_HOME=" + dir, "PATH=" + dir,
		"CLAUDE_MEM_EXCLUDED_PROJECTS=private/*", "OPENVIKING_URL=http://localhost:1",
	} {
		if !slices.Contains(spec.Env, want) {
			t.Errorf("%s is not in %q", want, spec.Env)
		}
	}
	if all := strings.Join(spec.Env, "\n"); strings.Contains(all, "fake-key") || strings.Contains(all, "CODEX_HOME") {
		t.Errorf("too much is carried:\n%s", all)
	}
	if got := ShellOnly("openviking"); !slices.Equal(got, []string{"OPENVIKING_API_KEY", "OPENVIKING_BASE_URL"}) {
		t.Errorf("ShellOnly = %q", got)
	}
}

func TestWhatKeepsNotesFromOpenVikingIsCarried(t *testing.T) {
	for _, name := range []string{"BYPASS_SESSION_PATTERNS", "CAPTURE_FILTERS", "PEER_SOURCE", "WORKSPACE_PEER"} {
		t.Setenv("OPENVIKING_"+name, "value")
		if spec, err := NewSpec(t.TempDir(), "watch"); !slices.Contains(spec.Env, "OPENVIKING_"+name+"=value") {
			t.Errorf("%s is not in %q (%v)", name, spec.Env, err)
		}
	}
}

func TestTextThatCouldAddALineIsRefused(t *testing.T) {
	for _, bad := range []string{"a\nExecStartPre=x", "a\r", "\xff"} {
		if _, err := NewSpec(t.TempDir(), "watch", bad); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func TestTemporaryBuilds(t *testing.T) {
	for program, want := range map[string]bool{
		"/tmp/go-build123/b001/exe/memsync":                        true,
		"/var/cache/ab/" + strings.Repeat("ab", 32) + "-d/memsync": true,
		"/home/me/go/bin/memsync":                                  false,
		"/home/me/go-build/memsync":                                false,
	} {
		if got := isTemporaryBuild(program); got != want {
			t.Errorf("%s: got %v", program, got)
		}
	}
}
