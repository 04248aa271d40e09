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
	// An unasked search reads no more of the index and the notes than this.
	unaskedRows  = 4000
	unaskedSpare = 7
	unaskedBytes = 192 << 10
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
	limit := math.MaxInt
	if s.Unasked {
		limit = unaskedRows / len(s.terms)
	}
	for i := range s.terms {
		term := &s.terms[i]
		holders, unseen, err := s.holdersOf(term.text, shelves, limit)
		if err != nil {
			return err
		}
		if unseen { // a term this common is not counted out
			term.weigh(max(len(holders), total/8), total)
		} else {
			term.weigh(len(holders), total)
		}
		for _, e := range holders {
			s.estimates[e&^headRow] += term.weight * strength(float64(e&headRow), 1, e.size())
		}
	}
	return nil
}

// holdersOf returns a row for each note that holds a term: from each shelf, the newest up to limit.
func (s *search) holdersOf(term string, shelves []shelf, limit int) (holders []entry, unseen bool, err error) {
	for _, shelf := range shelves {
		first, last := shelf.entries()
		// One row costs far less than many. With a bare parameter as its limit, SQLite would plan the query each time.
		var list string
		err := s.get(`
			SELECT coalesce(group_concat(rowid), '')
			FROM (SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid LIMIT ? + 0)`,
			[]any{`"` + term + `"`, first, last, limit}, &list) // a term holds no quote
		if err != nil {
			return nil, false, err
		}
		unseen = unseen || strings.Count(list, ",")+1 >= limit
		for number := range strings.SplitSeq(list, ",") {
			row, err := strconv.ParseInt(number, 10, 64)
			if err != nil {
				break // the list is empty
			}
			if n := len(holders); n > 0 && holders[n-1]|headRow == entry(row) {
				holders = holders[:n-1] // the head and the body have it in different forms
			}
			holders = append(holders, entry(row))
		}
	}
	return holders, unseen, nil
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
	spare, budget := spareCandidates, math.MaxInt
	if s.Unasked {
		spare, budget = unaskedSpare, unaskedBytes
	}
	scorer := newScorer(s.question)
	seen := map[[2]string]bool{}
	for _, e := range s.candidates() {
		if len(hits)-spare >= s.Limit || budget <= 0 {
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
