package store

import (
	"math"
	"math/bits"
	"slices"

	"memsync/sink/store/words"
)

// BM25 over two fields. A word of the head (title, description and file name)
// counts as several of the body, and so does a word of a body that is very short.
const (
	headWeight   = 4
	saturation   = 1.5
	lengthEffect = 0.75
	// typicalBodyBytes stands in for the average, which a small store does not have.
	typicalBodyBytes = 2000
	// unseenNotes are taken to lack every term, so that rarity means something among three notes.
	unseenNotes = 20
	// phraseWeight is added for two words that are neighbours in both the question and the note.
	phraseWeight = 0.5
	phraseBytes  = 12
	// passageBytes is the stretch of text in which words count as together.
	passageBytes = 240
	// absentPairWeight discounts a pair of characters that no note has: most span two words.
	absentPairWeight = 0.4
)

// weigh scales a term by its inverse document frequency, which is 1 for a term of a single note.
func (t *term) weigh(holders, total int) {
	notes := float64(total + unseenNotes)
	t.weight *= math.Log(notes/float64(max(holders, 1))) / math.Log(notes)
	if holders == 0 && t.isPair {
		t.weight *= absentPairWeight
	}
}

// strength rises from 0 towards 1 with how much a note uses a term.
func strength(inHead, inBody float64, bodyBytes int) float64 {
	count := headWeight*inHead + inBody/(1-lengthEffect+lengthEffect*float64(bodyBytes)/typicalBodyBytes)
	return count / (count + saturation)
}

type scorer struct {
	question
	// starts holds the first two bytes of each term. Stemming keeps those of a
	// longer word, so most words of a note need no further look.
	starts  [256][256 / 64]uint64
	numbers map[string]int // a word's term, or -1
}

func newScorer(q question) *scorer {
	s := &scorer{question: q, numbers: map[string]int{}}
	for _, t := range q.terms {
		a, b := firstTwo([]byte(t.text))
		s.starts[a][b/64] |= 1 << (b % 64)
	}
	return s
}

func firstTwo(word []byte) (a, b byte) {
	if len(word) < 2 {
		return 0, 0
	}
	if word[1] == 'y' { // "dying" becomes "die"
		return word[0], 'i'
	}
	return word[0], word[1]
}

// A match is a term of the question at a place in a note.
type match struct{ term, start, end int }

func (s *scorer) matchesIn(text string) (matches []match) {
	words.Each(text, func(word words.Word) {
		if a, b := firstTwo(word.Text); s.starts[a][b/64]&(1<<(b%64)) == 0 {
			return
		}
		number, ok := s.numbers[string(word.Text)]
		if !ok {
			stem := words.Stem(string(word.Text))
			number = slices.IndexFunc(s.terms, func(t term) bool { return t.text == stem })
			s.numbers[string(word.Text)] = number
		}
		if number >= 0 {
			matches = append(matches, match{number, word.Start, word.End})
		}
	})
	return matches
}

// evidence is what one note has of each term.
type evidence struct {
	worth [maxTerms]float64
	found termSet
	// exposure rises to 1 with the length of the note, as do its chances to share a word by accident.
	exposure float64
}

func (s *scorer) score(hit *Hit) {
	head, body := s.matchesIn(headOf(hit.Key, hit.Title, hit.Description)), s.matchesIn(hit.Body)
	var inHead, inBody [maxTerms]float64
	e := evidence{exposure: min(1, math.Sqrt(float64(len(hit.Body))/typicalBodyBytes))}
	for _, m := range head {
		inHead[m.term] = min(inHead[m.term]+1, 2) // the file's name often repeats the title
		e.found |= 1 << m.term
	}
	for _, m := range body {
		inBody[m.term]++
		e.found |= 1 << m.term
	}
	phrased := s.inPhrases(head) | s.inPhrases(body)
	for i, t := range s.terms {
		e.worth[i] = t.weight * strength(inHead[i], inBody[i], len(hit.Body))
		if phrased.has(i) {
			e.worth[i] *= 1 + phraseWeight
		}
		hit.score += e.worth[i]
	}
	hit.Focus = s.thickest(body)
	hit.bearing = s.bearing(e)
}

// inPhrases returns the terms that stand beside one of their neighbours from the question.
func (s *scorer) inPhrases(matches []match) (phrased termSet) {
	for i := 1; i < len(matches); i++ {
		if a, b := matches[i-1], matches[i]; b.start-a.end <= phraseBytes && s.terms[a.term].neighbours.has(b.term) {
			phrased |= 1<<a.term | 1<<b.term
		}
	}
	return phrased
}

// thickest returns the start of the passage whose terms weigh most.
func (s *scorer) thickest(matches []match) (start int) {
	best := 0.0
	for i, first := range matches {
		var present termSet
		weight := 0.0
		for _, m := range matches[i:] {
			if m.start-first.start > passageBytes {
				break
			}
			if !present.has(m.term) {
				present |= 1 << m.term
				weight += s.terms[m.term].weight
			}
		}
		if weight > best {
			best, start = weight, first.start
		}
	}
	return start
}

// When a note bears on a prompt, in units of one rare term. docs/recall.md says how well these do.
const (
	baseDemand  = 0.33
	demandShare = 0.26
	maxDemand   = 3
	// sentenceCost offsets the many chances that a prompt of many sentences has.
	sentenceCost    = 0.3
	endSentenceCost = 0.15
	nearBest        = 0.6
)

// bearing is 1 or more when the evidence is enough for the whole question, or for one of its sentences.
func (s *scorer) bearing(e evidence) float64 {
	best := max(s.bearingOn(math.MaxUint32, e, 0), s.bearingOn(s.first, e, endSentenceCost), s.bearingOn(s.last, e, endSentenceCost))
	for _, sentence := range s.sentences {
		if bits.OnesCount32(uint32(sentence&e.found)) > 1 {
			best = max(best, s.bearingOn(sentence, e, sentenceCost))
		}
	}
	return best
}

// bearingOn demands more the more that question and note both say, since two long
// texts always share words. For a note of one line, one distinctive word is enough.
func (s *scorer) bearingOn(terms termSet, e evidence, extra float64) float64 {
	var said, answered float64
	for i, t := range s.terms {
		if terms.has(i) {
			said += t.weight
			answered += e.worth[i]
		}
	}
	return answered / min(baseDemand+extra+demandShare*said*e.exposure, maxDemand)
}

// thoseThatBear keeps the hits, given best first, that bear on the prompt and come near the best of them.
func thoseThatBear(hits []Hit) []Hit {
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return h.bearing < 1 })
	if len(hits) == 0 {
		return nil
	}
	least := nearBest * hits[0].score
	return slices.DeleteFunc(hits, func(h Hit) bool { return h.score < least })
}
