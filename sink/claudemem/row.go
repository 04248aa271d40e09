package claudemem

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/zeebo/blake3"

	"memsync/scan"
)

const (
	// signature is the "source" in the metadata of the rows that memsync makes.
	signature = "memsync"
	// joiner is an invisible character. The worker cannot edit a row and
	// ignores a repeat, so a row's successor differs from it by a final joiner.
	joiner = "\u2060"
	// importedTitleUnits is where `memory ingest` cuts a title, in UTF-16 units.
	importedTitleUnits = 200
)

// An owner is a note that a row was made for.
type owner struct {
	Note        string `json:"note"`
	File        string `json:"file"`
	Origin      string `json:"origin"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"`
	SessionID   string `json:"originSessionId,omitempty"`
}

func ownerOf(note *scan.Note) owner {
	return owner{
		Note: note.ID(), File: note.Key, Origin: note.Folder.Origin.String(),
		Description: note.Description, Type: note.Type, SessionID: note.SessionID,
	}
}

// metadata is memsync's record on a row. It outlives memsync's own state.
type metadata struct {
	Source   string       `json:"source"`
	Platform scan.Harness `json:"platformSource"`
	owner
	// Twins are further notes with the same title and text.
	Twins []owner `json:"twins,omitempty"`
}

// An observation is a row as the worker gives it. A listing has no Metadata
// or Device, and a lookup by id has no Platform.
type observation struct {
	ID       int64        `json:"id"`
	Session  string       `json:"memory_session_id"`
	Platform scan.Harness `json:"platform_source"`
	Title    string       `json:"title"`
	Text     string       `json:"narrative"`
	Created  int64        `json:"created_at_epoch"`
	Metadata string       `json:"metadata"`
	Device   string       `json:"origin_device_id"`
}

// owners is empty unless memsync made the row, on this machine.
func (o observation) owners() []owner {
	var record metadata
	if o.Device != "" || json.Unmarshal([]byte(o.Metadata), &record) != nil || record.Source != signature {
		return nil
	}
	return append([]owner{record.owner}, record.Twins...)
}

// A content is what makes two rows of a project the same to a reader.
type content struct {
	platform scan.Harness
	digest   [32]byte
}

// contentOf looks past what differs between a note and its row, whichever of
// memsync and `memory ingest` stored it.
func contentOf(platform scan.Harness, title, text string) content {
	if len(title) > importedTitleUnits {
		units := utf16.Encode([]rune(title))
		title = string(utf16.Decode(units[:min(len(units), importedTitleUnits)]))
	}
	text = strings.ReplaceAll(bare(text), "\r\n", "\n")
	return content{platform, blake3.Sum256([]byte(trim(title) + "\x00" + text))}
}

func platformOf(note *scan.Note) scan.Harness {
	if note.Folder.Origin.Harness == scan.Codex {
		return scan.Codex
	}
	return scan.Claude
}

// trim removes what JavaScript's trim does, as the worker will.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r == '\uFEFF' || unicode.IsSpace(r) && r != '\u0085' })
}

func bare(text string) string { return trim(strings.TrimRight(trim(text), joiner)) }

// A row is what a Sink remembers of an observation.
type row struct {
	id int64
	// notes holds the ids of its owners. With none, the row is not memsync's.
	notes []string
}

func newRow(id int64, owners []owner) row {
	r := row{id: id}
	for _, o := range owners {
		r.notes = append(r.notes, o.Note)
	}
	return r
}

func (r row) foreign() bool { return len(r.notes) == 0 }

// A listing is the rows of one project, or the newest of them.
type listing struct {
	rows    map[content][]row
	partial bool
	lastID  int64
}

// own returns memsync's rows with the content. There is at most one, unless a
// replacement was interrupted.
func (l *listing) own(c content) []row {
	return slices.DeleteFunc(slices.Clone(l.rows[c]), row.foreign)
}

func (l *listing) adoptable(c content) bool {
	return l != nil && slices.ContainsFunc(l.rows[c], row.foreign)
}

// revisions returns the contents of each note's rows.
func (l *listing) revisions() map[string][]content {
	byNote := map[string][]content{}
	for c, rows := range l.rows {
		for _, r := range rows {
			for _, note := range r.notes {
				byNote[note] = append(byNote[note], c)
			}
		}
	}
	return byNote
}
