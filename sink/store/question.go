package store

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"memsync/sink/store/words"
)

const (
	// maxTerms bounds the work of a search, and lets a set of terms be the bits of a number.
	maxTerms = 24
	// endBytes is how much is read at each end of a long text. People put
	// their request before or after what they paste.
	endBytes = 2 << 10

	ordinaryWeight = 0.35
	everydayWeight = 0.2
	// A word in kana or Hangul makes several pairs, which must not count as several words.
	syllablesWeight = 0.4
)

type termSet uint32

func (s termSet) has(term int) bool { return s&(1<<term) != 0 }

// A question is the text of a search, reduced to terms.
type question struct {
	terms []term
	// sentences holds the terms of each sentence or line.
	sentences []termSet
	// first and last are the sentences in which a request most often stands.
	first, last termSet
	// onlyGrammar says that the terms are words such as "the", for want of others.
	onlyGrammar bool
}

type term struct {
	text string
	// weight is at most 1: first by the kind of word, then by its rarity among the notes.
	weight float64
	// neighbours are the terms next to this one in the question.
	neighbours termSet
	// isPair marks two characters that may be no word at all.
	isPair bool
}

// A mention is one word of the question.
type mention struct {
	term
	rank          words.Rank
	sentence      int
	distanceToEnd int
}

func parseQuestion(text string) question {
	mentions := mentionsIn(ends(text))
	isGrammar := func(m mention) bool { return m.rank == words.Grammar }
	q := question{onlyGrammar: !slices.ContainsFunc(mentions, func(m mention) bool { return !isGrammar(m) })}
	if !q.onlyGrammar {
		mentions = slices.DeleteFunc(mentions, isGrammar)
	}
	numbers := q.chooseTerms(mentions)
	previous, sentence := -1, -1
	for _, m := range mentions {
		number, chosen := numbers[m.text]
		if !chosen {
			continue
		}
		if m.sentence != sentence {
			q.sentences, previous, sentence = append(q.sentences, 0), -1, m.sentence
		}
		q.sentences[len(q.sentences)-1] |= 1 << number
		if previous >= 0 && previous != number {
			q.terms[previous].neighbours |= 1 << number
			q.terms[number].neighbours |= 1 << previous
		}
		previous = number
	}
	if n := len(q.sentences); n > 1 {
		q.first, q.last = q.sentences[0], q.sentences[n-1]
	}
	slices.Sort(q.sentences)
	q.sentences = slices.Compact(q.sentences)
	return q
}

// chooseTerms keeps the words nearest to an end of the text, and everyday ones only if there is room.
func (q *question) chooseTerms(mentions []mention) (numbers map[string]int) {
	numbers = map[string]int{}
	byWorth := slices.Clone(mentions)
	slices.SortFunc(byWorth, func(a, b mention) int {
		return cmp.Or(cmp.Compare(max(a.rank, words.Ordinary), max(b.rank, words.Ordinary)), cmp.Compare(a.distanceToEnd, b.distanceToEnd))
	})
	for _, m := range byWorth {
		if _, chosen := numbers[m.text]; !chosen && len(q.terms) < maxTerms {
			numbers[m.text] = len(q.terms)
			q.terms = append(q.terms, m.term)
		}
	}
	return numbers
}

func ends(text string) string {
	if len(text) <= 2*endBytes {
		return text
	}
	return text[:endBytes] + "\n" + text[len(text)-endBytes:]
}

func mentionsIn(text string) (mentions []mention) {
	mentions = make([]mention, 0, len(text)/4)
	known := map[string]mention{}
	sentence, lastEnd, pairEnd := 0, 0, 0
	var loan loanword
	lone := -1 // the latest mention, if it is a character that no distinctive pair covers yet
	words.Each(text, func(word words.Word) {
		if word.Start > lastEnd && endsSentence(text[lastEnd:word.Start]) {
			sentence++
		}
		lastEnd = word.End
		m, ok := known[string(word.Text)]
		if !ok {
			m = newMention(string(word.Text), word.Kind)
			known[string(word.Text)] = m
		}
		m.sentence, m.distanceToEnd = sentence, min(word.Start, len(text)-word.End)
		if word.Kind == words.Pair && word.Start >= loan.end {
			loan = loanwordAt(text, word.Start)
		}
		if word.Kind == words.Pair && word.End <= loan.end {
			m.weight = loan.pairWeight
		}
		if word.Kind == words.Pair && (m.rank == words.Distinctive || words.IsListed(m.text)) {
			if lone >= 0 {
				mentions = mentions[:lone]
			}
			pairEnd = word.End
		}
		lone = -1
		if m.text == "" || word.Kind == words.Character && word.End == pairEnd {
			return
		}
		if word.Kind == words.Character {
			lone = len(mentions)
		}
		mentions = append(mentions, m)
	})
	return mentions
}

func endsSentence(gap string) bool {
	return strings.ContainsAny(gap, "\n。？！") || strings.ContainsAny(gap, ".?!") && strings.HasSuffix(gap, " ")
}

func newMention(word string, kind words.Kind) mention {
	stem := words.Stem(word)
	m := mention{term: term{text: stem, isPair: kind == words.Pair}, rank: words.RankOf(word, stem)}
	m.weight = weightOf(m.rank)
	if first, _ := utf8.DecodeRuneInString(word); kind == words.Character || m.isPair && !unicode.Is(unicode.Han, first) {
		m.weight = min(m.weight, syllablesWeight)
	}
	return m
}

func weightOf(rank words.Rank) float64 {
	switch rank {
	case words.Distinctive:
		return 1
	case words.Ordinary:
		return ordinaryWeight
	}
	return everydayWeight
}

// A loanword is a run of katakana. Its pairs share the weight of one word.
type loanword struct {
	end        int
	pairWeight float64
}

func loanwordAt(text string, start int) loanword {
	rest := strings.TrimLeftFunc(text[start:], words.IsKatakana)
	word := text[start : len(text)-len(rest)]
	pairs := max(utf8.RuneCountInString(word)-1, 1)
	return loanword{start + len(word), weightOf(words.RankOf(word, word)) / float64(pairs)}
}
