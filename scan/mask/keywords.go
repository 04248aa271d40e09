package mask

// A keywordIndex finds many keywords at once, in any ASCII letter case.
type keywordIndex[T any] struct {
	// starts has a bit for each trigram that begins a keyword.
	starts   [1 << trigramBits / 64]uint64
	keywords map[trigram][]keyword[T]
}

type keyword[T any] struct {
	text  string
	value T
}

// A trigram is the low five bits of three bytes, which leaves out letter case.
type trigram uint32

const trigramBits = 15

func (t trigram) push(b byte) trigram { return (t<<5 | trigram(b&31)) & (1<<trigramBits - 1) }

func trigramAt(text string, i int) trigram {
	return trigram(0).push(at(text, i)).push(at(text, i+1)).push(at(text, i+2))
}

// add indexes a keyword of two bytes or more.
func (x *keywordIndex[T]) add(text string, value T) {
	if x.keywords == nil {
		x.keywords = map[trigram][]keyword[T]{}
	}
	first := trigramAt(text, 0)
	last := first
	if len(text) < 3 {
		last |= 31
	}
	for t := first; t <= last; t++ {
		x.starts[t/64] |= 1 << (t % 64)
		x.keywords[t] = append(x.keywords[t], keyword[T]{text, value})
	}
}

func (x *keywordIndex[T]) mayStart(t trigram) bool { return x.starts[t/64]>>(t%64)&1 != 0 }

// each calls found with the end and value of every keyword that starts at i.
func (x *keywordIndex[T]) each(text string, i int, found func(end int, value T)) {
	if t := trigramAt(text, i); x.mayStart(t) {
		for _, word := range x.keywords[t] {
			if hasPrefixFold(text[i:], word.text) {
				found(i+len(word.text), word.value)
			}
		}
	}
}
