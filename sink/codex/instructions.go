package codex

import (
	"bytes"
	_ "embed"
	"errors"
	"io/fs"

	"memsync/scan/codex"
)

// instructionsFile tells Codex's consolidation model how to treat an extension.
const instructionsFile = "instructions.md"

// signature starts each instructions file that memsync writes.
const signature = "<!-- Written by memsync. -->\n"

var (
	//go:embed instructions/import.md
	importInstructions string
	//go:embed instructions/own.md
	ownInstructions string

	instructions = map[string]string{codex.ImportExtension: importInstructions, codex.OwnExtension: ownInstructions}
)

// instruct drafts an extension's instructions, unless it has some.
func (d *draft) instruct(extension string) error {
	rel := extension + "/" + instructionsFile
	_, err := d.files.Read(rel)
	if errors.Is(err, fs.ErrNotExist) {
		return d.files.Write(rel, []byte(signature+instructions[extension]))
	}
	return err
}

func (d *draft) hasOwnInstructions(extension string) bool {
	text, _ := d.files.Read(extension + "/" + instructionsFile)
	return bytes.HasPrefix(text, []byte(signature))
}
