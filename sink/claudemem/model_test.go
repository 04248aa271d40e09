package claudemem

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"memsync/sink"
)

// Few notes and fewer texts make twins, reverts and removals meet in one batch.
func TestRandomBatchesLeaveOneRowForEachTextWithAnOwner(t *testing.T) {
	r := newRig(t, startWorker(t))
	random := rand.New(rand.NewPCG(3, 3))
	history := map[string][]string{}
	s := r.open()
	for range 200 {
		var removals, puts []sink.Change
		for _, key := range []string{"a.md", "b.md", "c.md", "d.md"} {
			switch text := fmt.Sprint(random.IntN(3)); random.IntN(5) {
			case 0:
				removals = append(removals, r.change([]sink.Op{sink.Undo, sink.Forget, sink.Move}[random.IntN(3)], key))
				delete(history, key)
			case 1:
				puts, history[key] = append(puts, r.put(key, text)), append(history[key], "app: "+text)
			}
		}
		if random.IntN(4) == 0 {
			s = r.open()
		}
		if _, err := s.Apply(t.Context(), append(removals, puts...)); err != nil {
			t.Fatal(err)
		}
		texts := slices.Concat(slices.Collect(maps.Values(history))...)
		r.want(slices.Compact(slices.Sorted(slices.Values(texts)))...)
	}
}
