package manual

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func sampleApp() *cli.App {
	to := &cli.StringSliceFlag{Name: "to", Usage: "send to `SINK`, the user's choice"}
	return &cli.App{
		Name: "memsync", Usage: "keep notes in step", Version: "1.2.3",
		Flags: []cli.Flag{&cli.StringFlag{Name: "config", Usage: "read `FILE`"}},
		Commands: []*cli.Command{
			{Name: "status", Usage: "say what's \\ behind", Flags: []cli.Flag{&cli.BoolFlag{Name: "json", Aliases: []string{"j"}, Usage: "print JSON"}}},
			{Name: "hook", Usage: "answer", ArgsUsage: "claude|codex"},
			{Name: "secret", Hidden: true},
			{Name: "service", Usage: "run at login", Subcommands: []*cli.Command{
				{Name: "install", Usage: "start", Flags: []cli.Flag{to}, Description: ".dot files stay.\n\nExample:\n   memsync service install --to 'a\\b'"},
				{Name: "status", Usage: "ask"},
			}},
		},
	}
}

func TestManPage(t *testing.T) {
	var page strings.Builder
	if err := WriteMan(&page, sampleApp()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`.TH MEMSYNC 1 "" "memsync 1.2.3"`,
		".SS \"memsync hook claude|codex\"\n",
		"\n\\&.dot files stay.\n.PP\n.nf\nExample:\n   memsync service install \\-\\-to \\(aqa\\eb\\(aq\n.fi\n",
		"\\fB\\-\\-to\\fR \\fISINK\\fR\nsend to SINK,",
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("no %q in\n%s", want, &page)
		}
	}
	if strings.Contains(page.String(), "secret") {
		t.Error("a hidden command is listed")
	}
}

// Each driver prints the words that its shell would offer for the line in $LINE.
var drivers = map[string][]string{
	"bash": {"--norc", "-c", `eval "$SCRIPT"; read -ra COMP_WORDS <<<"${LINE/=/ = }"; [[ $LINE == *' ' ]] && COMP_WORDS+=('')
		COMP_CWORD=$((${#COMP_WORDS[@]}-1)); _memsync; echo "${COMPREPLY[@]}"`},
	"fish": {"--no-config", "-c", `echo $SCRIPT | source; complete -C $LINE | string replace -r '\t.*' '' | string replace -r '.*=' ''`},
	// The completion system needs a terminal, so its few functions are stood in for.
	"zsh": {"-f", "-c", `compdef() {}; _files() {}
		compset() { [[ $PREFIX == ${~3}* ]] && IPREFIX=${(M)PREFIX#${~3}} && PREFIX=${PREFIX#${~3}} }
		compadd() { shift ${@[(i)--]}; print -l -- ${(M)@:#$PREFIX*} }
		_describe() { compadd -- ${${(P)2}%%:*} }
		eval "$SCRIPT"; words=("${(@s: :)LINE}"); CURRENT=$#words PREFIX=$words[-1]; _memsync`},
}

func TestCompletion(t *testing.T) {
	for _, shell := range Shells() {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil || runtime.GOOS == "windows" {
				t.Skip("needs", shell)
			}
			var script strings.Builder
			if err := WriteCompletion(&script, sampleApp(), shell, map[string][]string{"to": {"folder:", "store"}}); err != nil {
				t.Fatal(err)
			}
			for line, want := range map[string]string{
				"memsync se":                      "service",
				"memsync --config x st":           "status",
				"memsync --config ":               "",
				"memsync service ":                "install status",
				"memsync status --j":              "--json",
				"memsync service status --j":      "",
				"memsync service install --to ":   "folder: store",
				"memsync service install --to=st": "store",
				"memsync hook ":                   "claude codex",
			} {
				cmd := exec.Command(shell, drivers[shell]...)
				cmd.Dir = t.TempDir()
				cmd.Env = []string{"HOME=" + t.TempDir(), "SCRIPT=" + script.String(), "LINE=" + line}
				out, _ := cmd.CombinedOutput() // offering nothing is a failure to some
				if got := strings.Join(strings.Fields(string(out)), " "); got != want {
					t.Errorf("%q offers %q, want %q", line, got, want)
				}
			}
		})
	}
}
