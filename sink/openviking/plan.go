package openviking

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"memsync/scan"
	"memsync/sink"
)

// Recall looks in a few categories only. Notes go to these two.
const (
	entities    = "entities"
	preferences = "preferences"
)

// A shelf is a folder on the server. It holds the notes of one source folder
// and project in one category.
type shelf struct{ peer, category, name string }

// A job is one change, in the server's terms.
type job struct {
	// id is in the name of each of the note's copies.
	id string
	// shelves are where copies may be.
	shelves []shelf
	// discreet says that the server must not learn of a peer that it lacks.
	discreet bool

	// target, name and content are the copy to write. Without one, name is empty.
	target        shelf
	name, content string
	// waiting is why a Put writes no copy.
	waiting string

	// The survey finds whether the copy exists, and the URIs of all others.
	exists bool
	stale  []string

	outcome sink.Outcome
}

// plan works out the jobs from local settings alone.
func (s *Sink) plan(changes []sink.Change) ([]*job, error) {
	marks, filters := map[string]mark{}, map[*place][]filter{}
	jobs := make([]*job, len(changes))
	for i, change := range changes {
		if _, parsed := marks[change.LastMark]; !parsed {
			marks[change.LastMark] = parseMark(change.LastMark)
		}
		last, marked := marks[change.LastMark][change.Project.ID]
		place := s.place(change.Folder, change.Project)
		withheld := place.withheld
		if withheld == "" && place.gone && last.Withheld {
			withheld = "its OpenViking workspace opted out of capture before its folder went"
		}

		j := &job{id: shortHash(change.Key), discreet: withheld != ""}
		jobs[i] = j
		name := s.shelfName(change.Ref)
		if withheld == "" || change.Refill || change.Op != sink.Put { // else the last refill left no copy
			j.search(place.peer, name)
		}
		if marked && last.Peer != place.peer {
			j.search(last.Peer, name)
			j.discreet = j.discreet || last.Withheld
		}
		if change.Op != sink.Put {
			continue
		}
		if j.waiting = withheld; withheld != "" {
			continue
		}
		if _, compiled := filters[place]; !compiled {
			var err error
			if filters[place], err = compileFilters(place.filters); err != nil {
				return nil, err
			}
		}
		j.target = shelf{place.peer, category(change.Note), name}
		j.compose(change.Note, place.bypass, filters[place])
	}
	return jobs, nil
}

// shelfName includes the project, so that a note which moves between two
// projects with one peer has two places.
func (s *Sink) shelfName(ref scan.Ref) string {
	origin := scan.Origin{Harness: ref.Folder.Origin.Harness}
	return origin.String() + "-" + shortHash(s.machine+"\x00"+ref.Folder.ID+"\x00"+ref.Project.ID)
}

// search adds both categories, since a note's type may have changed.
func (j *job) search(peer, name string) {
	if peer == "" || isID(peer) {
		j.shelves = append(j.shelves, shelf{peer, entities, name}, shelf{peer, preferences, name})
	}
}

func category(note *scan.Note) string {
	if note.Type == "user" || note.Type == "feedback" {
		return preferences
	}
	return entities
}

// compose gives the job its name and content, or else a reason to wait.
func (j *job) compose(note *scan.Note, bypass list, filters []filter) {
	if note.SessionID != "" && matchesAny(bypass, note.SessionID) {
		j.waiting = "its session matches one of OpenViking's bypass patterns"
		return
	}
	parts := []string{scan.Stem(note.Key), note.Title, note.Description, strings.TrimSpace(note.Body)}
	if rule := applyFilters(filters, parts); rule > 0 {
		j.waiting = fmt.Sprintf("OpenViking's capture filter %d drops it", rule)
		return
	}
	stem, title, description, body := parts[0], parts[1], parts[2], strings.TrimSpace(parts[3])
	if body == "" {
		j.waiting = "OpenViking's capture filters leave nothing of it"
		return
	}
	j.name, j.content = fileName(stem, j.id), render(title, description, body)
}

const maxSlugBytes = 80

// fileName is readable, but only id tells notes apart. It also keeps the name
// clear of those that the server refuses or never recalls.
func fileName(stem, id string) string {
	var slug strings.Builder
	for word := range strings.FieldsFuncSeq(stem, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit) }) {
		for _, r := range word + "-" {
			if slug.Len() < maxSlugBytes {
				slug.WriteRune(unicode.ToLower(r))
			}
		}
	}
	return strings.TrimPrefix(strings.TrimSuffix(slug.String(), "-")+"-", "-") + id + ".md"
}

// idIn returns the id in a name made by fileName.
func idIn(name string) string {
	stem, _ := strings.CutSuffix(name, ".md")
	return stem[strings.LastIndexByte(stem, '-')+1:]
}

// The server takes this comment out of a text, as its own metadata.
var fieldsComment = scan.LazyRegexp(`<(!--\s*MEMORY_FIELDS)`)

// render leads with the title and description, since recall may keep only the
// first 400 characters. The rest of the frontmatter would blur the embedding.
func render(title, description, body string) string {
	heading := strings.TrimSpace("# " + title)
	if first, rest, _ := strings.Cut(body, "\n"); strings.TrimSpace(first) == heading {
		body = strings.TrimSpace(rest)
	}
	paragraphs := slices.DeleteFunc([]string{heading, strings.TrimSpace(description), body}, func(p string) bool { return p == "" || p == "#" })
	return fieldsComment().ReplaceAllString(strings.Join(paragraphs, "\n\n"), "&lt;$1") + "\n"
}
