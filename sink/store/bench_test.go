package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"memsync/scan"
	"memsync/sink"
)

// prose returns made-up words whose frequencies fall off as those of a language do.
func prose(zipf *rand.Zipf, size int) string {
	var text strings.Builder
	for text.Len() < size {
		for n := zipf.Uint64() + 1; n > 0; n /= 60 {
			text.WriteString(string("bdfgklmnprst"[n%12]) + string("aeiou"[n/12%5]))
		}
		text.WriteString("n ")
	}
	return text.String()
}

func newZipf() *rand.Zipf { return rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.15, 3, 100_000) }

// manyNotes returns 20,000 notes of 2.3 KB, the first of them in f's own project.
func (f *fixture) manyNotes(projects int) (changes []sink.Change) {
	zipf := newZipf()
	for source := f; len(changes) < 20_000; source = f.other(scan.Claude) {
		for i := range 20_000 / projects {
			changes = append(changes, source.put(fmt.Sprint("note", i, ".md"), described(prose(zipf, 25), prose(zipf, 120), prose(zipf, 2100))))
		}
	}
	return changes
}

func (f *fixture) fill(changes []sink.Change) {
	for batch := range slices.Chunk(changes, 1000) {
		f.apply(batch...)
	}
}

func BenchmarkFirstIngest(b *testing.B) {
	changes := newFixture(b).manyNotes(200)
	for b.Loop() {
		newFixture(b).fill(changes)
	}
}

func BenchmarkLargeStore(b *testing.B) {
	for _, projects := range []int{200, 1} {
		f, zipf := newFixture(b), newZipf()
		f.fill(f.manyNotes(projects))
		ask := func(prompt string) {
			r, err := Open(f.path)
			must(b, err)
			_, err = r.Search(b.Context(), Query{Text: prompt, Scope: Scope{Projects: []string{f.project.ID}}, Limit: 3, Unasked: true})
			must(b, err)
			must(b, r.Close())
		}
		paste := prose(zipf, 100_000)
		for name, step := range map[string]func(){
			"mark":   func() { f.mark() },
			"edit":   func() { f.apply(f.put("note0.md", prose(zipf, 2300))) },
			"prompt": func() { ask(prose(zipf, 50)) },
			"paste":  func() { ask(paste) },
		} {
			b.Run(fmt.Sprintf("%s/%d projects", name, projects), func(b *testing.B) {
				for b.Loop() {
					step()
				}
			})
		}
	}
}
