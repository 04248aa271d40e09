package claude

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"memsync/scan"
	"memsync/scan/claude"
	"memsync/scan/project"
	"memsync/sink/safefile"
)

// shelfOf names the subfolder for the notes that one source folder has for one
// project. Only those notes change it, so its stat can serve as their mark.
func shelfOf(folder *scan.Folder, p project.Project) string {
	return cmp.Or(slug(string(folder.Origin.Harness)), "folder") + "-" + scan.NoteID(folder.ID, p.ID)[:12]
}

func shelfPath(memoryDir, shelf string) string {
	return filepath.Join(memoryDir, claude.CopiesDir, shelf)
}

// fileName gives a key one name that no other has. It is stricter than
// [safefile.Name], since Claude Code asks for permission to read a path that
// looks like a Windows trick, as "~" before a digit does. It is also flat, so
// that no copy is nested deeper than a scan goes.
func fileName(key string) string {
	stem, isMarkdown := strings.CutSuffix(key, ".md")
	if isMarkdown && slug(stem) == strings.ReplaceAll(stem, "_", "-") && safefile.Name(key) == key {
		return key
	}
	return cmp.Or(slug(stem), "note") + "+" + scan.NoteID("", key) + ".md"
}

// Bounds on a header, which Claude Code reads only as far as line 30.
const (
	maxDescription = 1000
	maxValue       = 200
	maxFields      = 16
	maxSlug        = 60
)

// A header is the frontmatter of a copy.
type header struct {
	name, title, description string
	// metadata may hold any text.
	metadata []scan.Field
}

func (h header) seal(body string) []byte {
	var text strings.Builder
	fmt.Fprintf(&text, "name: %s\ndescription: %s\nmetadata:\n", quote(h.name, maxValue), quote(h.description, maxDescription))
	for _, field := range append([]scan.Field{{Key: titleKey, Value: h.title}}, h.metadata...) {
		fmt.Fprintf(&text, "  %s: %s\n", field.Key, quote(field.Value, maxValue))
	}
	return claude.Seal(text.String(), body)
}

// titleKey keeps the title, of which name holds only the ASCII part.
const titleKey = "title"

func quote(value string, limit int) string { return claude.Quote(claude.OneLine(value, limit)) }

func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	joined := strings.Join(words, "-")
	return strings.TrimRight(joined[:min(len(joined), maxSlug)], "-")
}

// render returns the copy of a project's note. It depends on the note's text
// and not on its time, so that the same text always has the same seal.
func render(note *scan.Note) []byte {
	h := header{
		name: cmp.Or(slug(note.Title), "note-"+note.ID()), title: note.Title, description: cmp.Or(note.Description, note.Title),
		metadata: []scan.Field{
			{Key: "type", Value: cmp.Or(note.Type, "project")},
			{Key: "origin", Value: note.Folder.Origin.String()},
			{Key: "origin_note", Value: note.Key},
		},
	}
	taken := []string{titleKey, "type", "origin", "origin_note", "memsync_hash", "node_type", "modified", "pinned"}
	for _, field := range note.Fields {
		key := strings.ReplaceAll(slug(field.Key), "-", "_")
		if key != "" && len(h.metadata) < maxFields && !slices.Contains(taken, key) {
			h.metadata, taken = append(h.metadata, scan.Field{Key: key, Value: field.Value}), append(taken, key)
		}
	}
	body := note.Body
	if len([]rune(note.Description)) > maxDescription {
		body = note.Description + "\n\n" + body
	}
	return h.seal(withLineEnd(body))
}

func withLineEnd(text string) string { return strings.TrimSuffix(text, "\n") + "\n" }

// bundleName is the one file for the user-wide notes of a source folder.
const bundleName = "user-wide.md"

// A bundle holds the text of user-wide notes, by file name.
type bundle map[string]string

// A section opens with its length, so that no note's text can end it or forge another.
const (
	sectionStart  = "<!-- "
	sectionMiddle = " lines: "
	sectionEnd    = " -->\n"
)

func sectionOf(note *scan.Note) string {
	title := "# " + claude.OneLine(note.Title, maxValue) + "\n\n"
	body := strings.TrimLeft(strings.TrimPrefix(note.Body, strings.TrimSuffix(title, "\n")), "\n")
	if note.Description != "" {
		title += note.Description + "\n\n"
	}
	return withLineEnd(strings.ReplaceAll(title+body, "\r", ""))
}

// parseBundle reads back what [bundle.render] wrote.
func parseBundle(raw []byte) bundle {
	sections := bundle{}
	lines := slices.Collect(strings.Lines(strings.ReplaceAll(string(raw), "\r", "")))
	for i := 0; i < len(lines); i++ {
		opening, opens := strings.CutPrefix(lines[i], sectionStart)
		count, name, _ := strings.Cut(strings.TrimSuffix(opening, sectionEnd), sectionMiddle)
		if length, err := strconv.Atoi(count); opens && err == nil && length > 0 && length < len(lines)-i {
			sections[name] = strings.Join(lines[i+1:i+1+length], "")
			i += length
		}
	}
	return sections
}

// render returns nil for an empty bundle.
func (b bundle) render(origin scan.Origin) []byte {
	if len(b) == 0 {
		return nil
	}
	var sections, titles []string
	for _, name := range slices.Sorted(maps.Keys(b)) {
		sections = append(sections, sectionStart+strconv.Itoa(strings.Count(b[name], "\n"))+sectionMiddle+name+sectionEnd+b[name])
		title, _, _ := strings.Cut(strings.TrimPrefix(b[name], "# "), "\n")
		titles = append(titles, title)
	}
	return header{
		name: slug("user wide " + origin.String()), title: "User-wide notes from " + origin.String(), description: strings.Join(titles, "; "),
		metadata: []scan.Field{{Key: "type", Value: "user"}, {Key: "origin", Value: origin.String()}},
	}.seal(strings.Join(sections, "\n"))
}
