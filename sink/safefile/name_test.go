package safefile

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

func TestOrdinaryKeysAreKept(t *testing.T) {
	for _, key := range []string{"staging_db.md", "MEMORY.md", "team/a b.md", "记忆.md", "caf\u00e9.md", "메모.md", "v1.2.md", "-home-me-app"} {
		if got := Path(key); got != key {
			t.Errorf("Path(%q) = %q", key, got)
		}
	}
}

func TestEscapedNamesStayReadable(t *testing.T) {
	for label, pattern := range map[string]string{"Deploy.MD": `Deploy~\w{16}\.md`, "../x": `___x~\w{16}`, "con.txt.md": `con_txt~\w{16}\.md`} {
		if got := Name(label); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
			t.Errorf("Name(%q) = %q, want %s", label, got, pattern)
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, pair := range [][2]string{
		{"Case.md", "case.md"}, {"MEMORY.md", "memory.md"}, {"cafe\u0301.md", "caf\u00e9.md"}, {"straße.md", "strasse.md"},
		{"ı.md", "i.md"}, {"a.md", "a.md/b.md"}, {"a\xff.md", "a\xfe.md"}, {"", "/"}, {"../a", "nul .md"}, {"a.", "com1"},
		{"A.md", Path("A.md")}, {strings.Repeat("長", 200), strings.Repeat("d/", 400)}, {`a\b:c`, ".git/config"},
	} {
		f.Add(pair[0], pair[1])
	}
	unsafe := regexp.MustCompile(`(?i)[\x00-\x1f<>:"\\|?*]|(^|/)\.|[. ](/|$)|[^/]{256}|(^|/)(con|prn|aux|nul|com\d|lpt\d) *([./]|$)`)
	f.Fuzz(func(t *testing.T, a, b string) {
		var folded []string
		for _, key := range []string{a, b} {
			rel := Path(key)
			if !fs.ValidPath(rel) || len(rel) > maxPathBytes || unsafe.MatchString(rel) {
				t.Fatalf("Path(%q) = %q", key, rel)
			}
			folded = append(folded, strings.ToUpper(norm.NFD.String(cases.Fold().String(rel))))
		}
		if a != b && folded[0] == folded[1] || strings.HasSuffix(a, ".md") && strings.HasPrefix(folded[1], folded[0]+"/") {
			t.Fatalf("%q and %q collide as %q and %q", a, b, Path(a), Path(b))
		}
	})
}
