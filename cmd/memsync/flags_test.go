package main

import (
	"slices"
	"strings"
	"testing"
)

// Whatever follows "--" reaches the command as it is, and no word is invented.
func FuzzFlagsFirst(f *testing.F) {
	f.Add("search a --limit 3 b --all", "--json -x")
	f.Add("--config c service install --to exec:-- --print", "")
	f.Add("relink -home-me-app dir --config", "--")
	app := newApp()
	f.Fuzz(func(t *testing.T, line, literal string) {
		args := strings.Split(line, " ")
		for _, word := range flagsFirst(app.Commands, app.Flags, args) {
			if word != "--" && !slices.Contains(args, word) {
				t.Fatalf("%q gained %q", args, word)
			}
		}
		args = slices.Concat([]string{"search", "--all", "--"}, strings.Split(literal, " "))
		if got := flagsFirst(app.Commands, app.Flags, args); !slices.Equal(got, args) {
			t.Fatalf("%q became %q", args, got)
		}
	})
}
