package setup

import (
	"fmt"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"memsync/cmd/memsync/internal/config"
	"memsync/sink/safefile"
)

const configText = `# memsync's configuration. A running watcher picks up changes at once.

# Where notes go: store, codex, claude, claude-mem, openviking, folder:DIR,
# git:URL or exec:COMMAND. A folder or repository must be private.
# setup chose: %s%s
# Keep projects or notes from every sink, by glob.
# [filter]
# exclude_projects = ["~/clients"]
# exclude_notes = ["private-*"]

# Or from one sink.
# [sink.codex]
# exclude_projects = ["example.com/acme"]

# Secrets are masked by default. Add a pattern, or let a value through.
# [mask]
# patterns = [{ kind = "ticket", regexp = 'ZX-\d{6}' }]
# allow = ["not-a-secret"]

# Read a further folder of Markdown notes.
# [[source]]
# path = "~/notes/shop"
# project = "~/src/shop"
%s`

func render(file config.File) ([]byte, error) {
	to, err := toml.Marshal(struct {
		To []string `toml:"to"`
	}{file.To})
	if err != nil {
		return nil, err
	}
	sources, err := renderSources(file.Sources)
	// The sinks are in a comment too, so that a change to them alone shows as an edit.
	return fmt.Appendf(nil, configText, to, to, sources), err
}

func renderSources(sources []config.Source) (string, error) {
	var text strings.Builder
	for _, source := range sources {
		table, err := toml.Marshal(source)
		if err != nil {
			return "", err
		}
		text.WriteString("\n[[source]]\n" + string(table))
	}
	return text.String(), nil
}

// WriteConfig writes a commented configuration with the sinks and sources of cfg.
func WriteConfig(cfg *config.Config) error {
	text, err := render(cfg.File)
	if err != nil {
		return err
	}
	return safefile.Write(cfg.Paths.Config, text)
}

// AddSources appends sources to an existing configuration.
func AddSources(cfg *config.Config, sources []config.Source) error {
	return edit(cfg.Paths.Config, func(text string) (string, error) {
		added, err := renderSources(sources)
		if err != nil {
			return "", err
		}
		return text + added, toml.Unmarshal([]byte(text+added), new(config.File))
	})
}

// HasRun reports whether setup wrote the configuration, edited since or not.
func HasRun(cfg *config.Config) bool {
	written, _ := os.ReadFile(cfg.Paths.Config)
	heading, _, _ := strings.Cut(configText, "\n")
	return strings.Contains(string(written), heading)
}

// IsUnedited reports whether the configuration is just as setup would write it.
func IsUnedited(cfg *config.Config) bool {
	written, readErr := os.ReadFile(cfg.Paths.Config)
	text, err := render(cfg.File)
	return readErr == nil && err == nil && string(written) == string(text)
}
