package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"memsync/cmd/memsync/internal/testhome"
	"memsync/sink/claudemem/workertest"
)

func TestMigrateToClaudeMemAndBack(t *testing.T) {
	worker, home := workertest.StartFake(t), testhome.New(t)
	home.Write(".config/memsync/config.toml", "[sink.claude-mem]\nurl = '"+worker.URL+"'\n")
	_, memory := home.Project("app")
	wantRows := func(want ...string) {
		t.Helper()
		var got []string
		for _, row := range worker.Rows() {
			got = append(got, strings.TrimSpace(row.Text))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Fatalf("got rows %q, want %q", got, want)
		}
	}
	migrate := []string{"migrate", "--from", "claude", "--to", "claude-mem"}
	worker.Import(workertest.Row{Project: "app", Title: "a", Text: "adopted\n"})
	home.Write(filepath.Join(memory, "a.md"), "adopted\n")
	home.Write(filepath.Join(memory, "b.md"), "first\n")
	home.Write(filepath.Join(memory, "c.md"), "gone\n")
	if output := home.Run(migrate...); !strings.Contains(output, "Read back 2 notes") {
		t.Errorf("no read-back in:\n%s", output)
	}

	home.Write(filepath.Join(memory, "b.md"), "second\n")
	if err := os.Remove(filepath.Join(memory, "c.md")); err != nil {
		t.Fatal(err)
	}
	home.Run(migrate...)
	wantRows("adopted", "first", "gone", "second")

	home.Run(append(migrate, "--undo")...)
	wantRows("adopted")
	home.Run(migrate...)
	wantRows("adopted", "second")
}
