// Package manual turns the command definitions into a man page and shell completions.
//
// urfave/cli's own man page drops the examples, and its bash and zsh completion
// runs the half-typed command line. These scripts run nothing.
package manual

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"
)

//go:embed *.tmpl
var templates embed.FS

// Shells are the shells that [WriteCompletion] knows.
func Shells() []string { return []string{"bash", "zsh", "fish"} }

// WriteCompletion writes the script for one of [Shells]. values holds the words
// to offer for a flag, by the flag's name. A placeholder such as `a|b` in a
// flag's usage or a command's arguments offers itself; all else offers files.
func WriteCompletion(w io.Writer, app *cli.App, shell string, values map[string][]string) error {
	return write(w, shell, describe(app, values))
}

// WriteMan writes the man page, in roff.
func WriteMan(w io.Writer, app *cli.App) error { return write(w, "man", describe(app, nil)) }

func write(w io.Writer, name string, data program) error {
	file := name + ".tmpl"
	parsed, err := template.New(file).Funcs(template.FuncMap{
		"join": strings.Join, "sh": shellQuote, "fish": fishQuote, "roff": roffText, "paragraphs": roffParagraphs,
	}).ParseFS(templates, file)
	if err == nil {
		err = parsed.Execute(w, data)
	}
	if err != nil {
		return fmt.Errorf("write the %s text: %w", name, err)
	}
	return nil
}

type program struct {
	Version string
	// Commands starts with the program itself.
	Commands []command
}

type command struct {
	// Path is the words that name the command, the program's name first.
	Path                         string
	Name, Usage, Args, LongUsage string
	Flags                        []flag
	Children                     []command
	// Choices are the words that its argument may be, if they are few.
	Choices []string
}

type flag struct {
	// Spellings come with their dashes.
	Spellings []string
	Usage     string
	// Value is the placeholder, and empty for a switch.
	Value   string
	Choices []string
}

func describe(app *cli.App, values map[string][]string) program {
	root := &cli.Command{Name: app.Name, Usage: app.Usage, Description: app.Description, Flags: app.Flags, Subcommands: app.Commands}
	return program{app.Version, describeCommand(root, app.Name, values).flatten()}
}

func describeCommand(c *cli.Command, path string, values map[string][]string) command {
	described := command{
		Path: path, Name: c.Name, Usage: c.Usage, Args: c.ArgsUsage, LongUsage: c.Description, Choices: alternatives(c.ArgsUsage),
	}
	for _, f := range c.VisibleFlags() {
		if documented, ok := f.(cli.DocGenerationFlag); ok && f != cli.HelpFlag {
			described.Flags = append(described.Flags, describeFlag(documented, values))
		}
	}
	for _, child := range c.VisibleCommands() {
		if child.Name != "help" {
			described.Children = append(described.Children, describeCommand(child, path+" "+child.Name, values))
		}
	}
	return described
}

func (c command) flatten() []command {
	all := []command{c}
	for _, child := range c.Children {
		all = append(all, child.flatten()...)
	}
	return all
}

func describeFlag(f cli.DocGenerationFlag, values map[string][]string) flag {
	described := flag{Usage: f.GetUsage()}
	for _, name := range f.Names() {
		described.Spellings = append(described.Spellings, "--"[:min(len(name), 2)]+name)
	}
	if !f.TakesValue() {
		return described
	}
	described.Value = "VALUE"
	// As in the help, the first backquoted word is the placeholder.
	if parts := strings.SplitN(described.Usage, "`", 3); len(parts) == 3 {
		described.Value, described.Usage = parts[1], strings.Join(parts, "")
	}
	described.Choices = slices.Concat(values[f.Names()[0]], alternatives(described.Value))
	return described
}

// alternatives splits "claude|codex", but not "NOTE|DIR".
func alternatives(placeholder string) []string {
	if !strings.Contains(placeholder, "|") || placeholder != strings.ToLower(placeholder) {
		return nil
	}
	return strings.Split(placeholder, "|")
}
