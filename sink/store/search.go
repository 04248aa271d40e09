package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Query is a search.
type Query struct {
	// Text is keywords or a question. Nothing in it is syntax.
	Text  string
	Scope Scope
	Limit int
	// Unasked says that Text is a prompt and nobody asked for notes. Then only
	// those that clearly bear on it are returned, and the work is bounded.
	Unasked bool
}

// A Hit is a note that a search found.
type Hit struct {
	Note
	Body string
	// Focus is where in Body the words of the query are thickest, in bytes.
	Focus int

	score   float64
	bearing float64
}

const (
	// spareCandidates are read beyond the limit, since the index only estimates a score.
	spareCandidates = 20
	// An unasked search stops at these: rows of the index, and bytes of notes.
	unaskedEntries = 8000
	unaskedBytes   = 192 << 10
)

// Search returns the best hits first. Equal notes of one project are one hit.
//
// The index says which notes hold each term and gives an estimate. The best
// candidates are then read and scored from their text.
func (r *Reader) Search(ctx context.Context, query Query) ([]Hit, error) {
	s := search{Query: query, question: parseQuestion(query.Text), estimates: map[entry]float64{}}
	if len(s.terms) == 0 || query.Unasked && s.onlyGrammar {
		return nil, nil
	}
	var hits []Hit
	err := r.read(ctx, func(t *transaction) (err error) {
		s.transaction = t
		if err := s.consultIndex(); err != nil {
			return err
		}
		hits, err = s.readCandidates()
		return err
	})
	slices.SortStableFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.Modified.Compare(a.Modified))
	})
	if query.Unasked {
		hits = thoseThatBear(hits)
	}
	return hits[:min(len(hits), query.Limit)], err
}

type search struct {
	*transaction
	Query
	question
	estimates map[entry]float64
}

// consultIndex weighs each term by its rarity, and estimates the score of each note that has any.
func (s *search) consultIndex() error {
	shelves, err := s.shelves(s.Scope)
	if err != nil {
		return err
	}
	total := 0
	for _, shelf := range shelves {
		var count int
		if err := s.get(`SELECT count(*) FROM notes n WHERE `+inShelf, []any{shelf.first, shelf.last}, &count); err != nil {
			return err
		}
		total += count
	}
	limit := total
	if s.Unasked {
		limit = unaskedEntries / len(s.terms)
	}
	for i := range s.terms {
		term := &s.terms[i]
		anywhere, err := s.entriesWith(term.text, shelves, limit)
		if err != nil {
			return err
		}
		holders := len(anywhere)
		if holders >= limit { // a term this common is not counted out
			holders = max(holders, total/4)
		}
		term.weigh(holders, total)
		if holders == 0 {
			continue
		}
		inHead, err := s.entriesWith(headPrefix+term.text, shelves, limit)
		if err != nil {
			return err
		}
		for _, e := range anywhere {
			s.estimates[e] += term.weight * strength(0, 1, e.size())
		}
		for _, e := range inHead {
			s.estimates[e] += term.weight * (strength(1, 2, e.size()) - strength(0, 1, e.size()))
		}
	}
	return nil
}

// entriesWith returns the newest entries of each shelf that hold a term.
func (s *search) entriesWith(term string, shelves []shelf, limit int) (entries []entry, err error) {
	for _, shelf := range shelves {
		first, last := shelf.entries()
		var list string // one row costs far less than a row for each
		err := s.get(`
			SELECT coalesce(group_concat(rowid), '')
			FROM (SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid LIMIT ?)`,
			[]any{`"` + term + `"`, first, last, limit}, &list) // a term holds no quote
		if err != nil {
			return nil, err
		}
		for number := range strings.SplitSeq(list, ",") {
			if e, err := strconv.ParseInt(number, 10, 64); err == nil {
				entries = append(entries, entry(e))
			}
		}
	}
	return entries, nil
}

func (s *search) candidates() []entry {
	type estimated struct {
		entry
		score float64
	}
	all, hidden := make([]estimated, 0, len(s.estimates)), s.Scope.hiddenAuthor()
	for e, score := range s.estimates {
		if e.author() != hidden {
			all = append(all, estimated{e, score})
		}
	}
	slices.SortFunc(all, func(a, b estimated) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(b.revision(), a.revision())
	})
	entries := make([]entry, len(all))
	for i := range all {
		entries[i] = all[i].entry
	}
	return entries
}

func (s *search) readCandidates() (hits []Hit, err error) {
	budget := math.MaxInt
	if s.Unasked {
		budget = unaskedBytes
	}
	scorer := newScorer(s.question)
	seen := map[[2]string]bool{}
	for _, e := range s.candidates() {
		if len(hits)-spareCandidates >= s.Limit || budget <= 0 {
			break
		}
		var hit Hit
		err := s.get(`SELECT r.narrative, `+noteColumns+` FROM notes n `+noteJoins+`
			WHERE n.number = (SELECT note FROM revisions WHERE number = ?)`,
			[]any{e.revision()}, append([]any{&hit.Body}, hit.columns()...)...)
		if err != nil {
			return nil, err
		}
		budget -= max(len(hit.Body), typicalBodyBytes)
		if same := [2]string{hit.Project.ID, hit.Gist}; !seen[same] && s.Scope.Allows(hit.Note) {
			seen[same] = true
			scorer.score(&hit)
			hits = append(hits, hit)
		}
	}
	return hits, nil
}
