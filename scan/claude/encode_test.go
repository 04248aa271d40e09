package claude

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
)

// The vectors under /tmp/v are folders that Claude Code 2.1.358 made. The Windows ones follow from the same rule.
func TestEncode(t *testing.T) {
	data, err := os.ReadFile("testdata/folder-names.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct{ Path, Folder string }
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors) < 32 {
		t.Fatalf("%d vectors, error %v", len(vectors), err)
	}
	for _, vector := range vectors {
		if got := Encode(vector.Path); got != vector.Folder {
			t.Errorf("Encode(%q) = %q, want %q", vector.Path, got, vector.Folder)
		}
	}
}

func TestSpellings(t *testing.T) {
	for _, test := range []struct {
		goos, path string
		want       []string
	}{
		{"linux", "/cafe\u0301", []string{"/cafe\u0301"}},
		{"darwin", "/cafe\u0301", []string{"/caf\u00e9", "/cafe\u0301"}},
		{"windows", `c:\app`, []string{`C:\app`, `c:\app`}},
		{"windows", `\\host\app`, []string{`\\host\app`}},
	} {
		if got := spellings(test.goos, test.path); !slices.Equal(got, test.want) {
			t.Errorf("spellings(%s, %q) = %q, want %q", test.goos, test.path, got, test.want)
		}
	}
}
