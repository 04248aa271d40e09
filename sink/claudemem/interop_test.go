//go:build interop

package claudemem

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"memsync/sink"
	"memsync/sink/claudemem/workertest"
)

func startWorker(t testing.TB) *workertest.Worker { return workertest.StartReal(t).Worker }

// BenchmarkFirstDelivery sends 2,000 notes of 50 projects to one new worker
// through the sink, and to another as a bare loop of saves.
func BenchmarkFirstDelivery(b *testing.B) {
	var bareLoop, delivery time.Duration
	for b.Loop() {
		r := newRig(b, startWorker(b))
		changes := r.backfill(2000, 50)
		began := time.Now()
		for _, change := range changes {
			r.Save(workertest.Memory{Project: change.Project.Name, Title: change.Note.Title, Text: change.Note.Body})
		}
		bareLoop += time.Since(began)
		r.Stop()

		r.Worker = startWorker(b)
		s := r.open()
		began = time.Now()
		for batch := range slices.Chunk(changes, 2000/50) {
			r.applyTo(s, sink.Done, batch...)
		}
		delivery += time.Since(began)
		r.Stop()
	}
	b.ReportMetric(float64(delivery)/float64(b.N), "ns/op")
	b.ReportMetric(float64(bareLoop)/float64(b.N), "bare-ns/op")
	b.ReportMetric(float64(delivery)/float64(bareLoop), "x-bare")
}

// backfill makes notes of about 1.2 KB, project by project.
func (r *rig) backfill(notes, projects int) (changes []sink.Change) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range notes {
		var body strings.Builder
		for range 180 {
			fmt.Fprintf(&body, "w%d ", random.IntN(5000))
		}
		r.project = projectAt(fmt.Sprintf("/code/app%d", i*projects/notes))
		put := r.put(fmt.Sprintf("note-%d.md", i), body.String())
		put.Refill = true
		changes = append(changes, put)
	}
	return changes
}
