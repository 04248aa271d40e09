package config

import (
	"path/filepath"
	"strings"
	"testing"
)

func parsed(t *testing.T, text string) (*Config, error) {
	c := &Config{Paths: Paths{Config: filepath.Join(t.TempDir(), "config.toml")}}
	return c, c.parse([]byte(text))
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\nto = 'store'":          `line 2: the value must be a list, as in ["a", "b"]`,
		"[mask]\nenabled = 'no'":  "line 2: the value must be true or false, without quotes",
		"[[source]]\npath = 3":    "line 2: the value must be text in quotes",
		"to =\u00a0['store']":     "line 1: U+00A0 is not allowed here; retype the line with plain spaces and quotes",
		"\n\nto = [\u201cstore”]": "line 3: U+201C is not allowed here",
	} {
		if _, err := parsed(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("to = ['store', 'a']\nfetch_interval = '1m'\n[[source]]\npath = 'n'\nproject = '~/p'\n[sink.a]\nto = 'folder:x'\nexclude_projects = ['/a/{b,c}*']\n")
	f.Add("\uFEFF[filter]\r\nexclude_notes = ['[']\r\n[mask]\r\npatterns = [{kind = 'k', regexp = 'a+'}]\r\nallow = ['x']")
	f.Add("to = 'store'\nsink.a.url = 3")
	home := f.TempDir()
	f.Setenv("HOME", home)
	f.Setenv("USERPROFILE", home)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parsed(t, text)
		if err != nil {
			return
		}
		for _, source := range c.Sources {
			if !filepath.IsAbs(source.Path) {
				t.Errorf("the source %q is not absolute", source.Path)
			}
		}
		if c.Masker == nil {
			t.Error("there is no masker")
		}
	})
}
