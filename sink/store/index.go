package store

import (
	"cmp"
	"math/bits"
	"path"
	"slices"
	"strings"

	"memsync/scan"
	"memsync/sink/store/words"
)

// An entry is a note's row number in the full-text index. It packs what a
// search needs before it reads any note. From the top: the project, so that a
// project is one range of rows; the revision, newest first; the body's size;
// and which harness, if any, wrote the note on this machine.
type entry int64

const (
	authorBits    = 2
	sizeBits      = 5
	revisionShift = authorBits + sizeBits
	projectShift  = revisionShift + 32
	maxRevision   = 1<<32 - 1
	authorMask    = 1<<authorBits - 1
)

func newEntry(project, revision int64, size int, origin scan.Origin) entry {
	var author int64
	if origin.Machine == "" {
		author = authorCode(origin.Harness)
	}
	return entry(project<<projectShift | (maxRevision-revision)<<revisionShift | int64(bits.Len(uint(size)))<<authorBits | author)
}

func (e entry) revision() int64 { return maxRevision - int64(e)>>revisionShift&maxRevision }
func (e entry) author() int64   { return int64(e) & authorMask }

// size is the size of the body, to within a half.
func (e entry) size() int { return 3 << (e >> authorBits & (1<<sizeBits - 1)) / 4 }

func authorCode(harness scan.Harness) int64 {
	return int64(slices.Index([]scan.Harness{scan.Claude, scan.Codex}, harness) + 1)
}

// headPrefix marks the second copy of a term that is in a note's head.
const headPrefix = "_"

// headOf returns the text that says what a note is about.
func headOf(key, title, description string) string {
	name := path.Base(key)
	return title + "\n" + description + "\n" + strings.TrimSuffix(name, path.Ext(name))
}

// An indexUpdate holds a transaction's changes to the index until its end:
// FTS5 writes a new segment whenever row numbers stop rising.
type indexUpdate struct {
	removed []entry
	added   []addition
}

type addition struct {
	entry entry
	note  *scan.Note
}

func (u *indexUpdate) remove(e entry) {
	if e != 0 {
		u.removed = append(u.removed, e)
	}
}

func (u *indexUpdate) add(e entry, note *scan.Note) { u.added = append(u.added, addition{e, note}) }

func (u *indexUpdate) flush(t *transaction) error {
	slices.Sort(u.removed)
	for _, e := range u.removed {
		if err := t.exec(`DELETE FROM terms WHERE rowid = ?`, int64(e)); err != nil {
			return err
		}
	}
	slices.SortFunc(u.added, func(a, b addition) int { return cmp.Compare(a.entry, b.entry) })
	lists := make(chan string, 64)
	go func() {
		defer close(lists)
		lister := termLister{terms: map[string]*listedTerm{}}
		for _, a := range u.added {
			lists <- lister.list(a.note)
		}
	}()
	var err error
	added := u.added
	for list := range lists {
		if err == nil {
			err = t.exec(`INSERT INTO terms (rowid, list) VALUES (?, ?)`, int64(added[0].entry), list)
		}
		added = added[1:]
	}
	return err
}

// A termLister stems each word of a batch once.
type termLister struct {
	terms  map[string]*listedTerm // by word
	notes  int
	buffer []byte
}

type listedTerm struct {
	term     string
	lastNote int
}

// list returns the terms of a note with spaces between them, and few repeats.
func (l *termLister) list(note *scan.Note) string {
	l.notes++
	l.buffer = l.buffer[:0]
	inHead := true
	add := func(word words.Word) {
		listed := l.terms[string(word.Text)]
		if listed == nil {
			text := string(word.Text)
			listed = &listedTerm{term: words.Stem(text)}
			l.terms[text] = listed
		}
		if listed.lastNote == l.notes {
			return
		}
		listed.lastNote = l.notes
		l.buffer = append(append(l.buffer, ' '), listed.term...)
		if inHead {
			l.buffer = append(append(l.buffer, " "+headPrefix...), listed.term...)
		}
	}
	words.Each(headOf(note.Key, note.Title, note.Description), add)
	inHead = false
	words.Each(note.Body, add)
	return string(l.buffer)
}
