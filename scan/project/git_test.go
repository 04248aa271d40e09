package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Whatever else a git configuration holds, a password in origin's URL is dropped.
func FuzzRemoteOf(f *testing.F) {
	f.Add("[core]\r\n\tbare = false\r\n[remote \"up\"]\nURL = \"a:b\" # c\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, before string) {
		config := before + "\n[remote \"origin\"]\n\turl = https://me:plainly-fake@example.com/me/shop.git\n"
		if err := os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := remoteOf(dir); got != "example.com/me/shop" && !strings.Contains(strings.ToLower(before), "origin") {
			t.Errorf("got %q", got)
		}
	})
}
