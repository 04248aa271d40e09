package openviking

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"memsync/scan/parallel"
	"memsync/sink"
	"memsync/sink/internal/httpjson"
)

const (
	concurrency = 4
	// A shelf with minBatch notes to write gets them in batches. maxBatch of the
	// largest notes are well within the limits of every server.
	minBatch, maxBatch = 4, 64
	// After hopeless notes have failed and none has succeeded, the fault is the server's.
	hopeless = 16
)

// A delivery makes the changes of one Apply. Each step ends before the next
// begins, so no note ever has two requests under way.
type delivery struct {
	*client

	mu        sync.Mutex
	succeeded bool
	// setbacks are failures of single notes, which do not hold up the others.
	setbacks []error
}

func (d *delivery) deliver(ctx context.Context, jobs []*job) error {
	var writes []*job
	err := parallel.Each(ctx, len(jobs), concurrency, func(i int) error {
		j := jobs[i]
		for _, uri := range j.stale {
			if err := d.remove(ctx, uri); err != nil {
				return d.setBack(err)
			}
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if j.name == "" {
			j.outcome = j.withoutWrite()
		} else {
			writes = append(writes, j)
		}
		return nil
	})
	if err == nil {
		err = d.writeBatches(ctx, writes)
	}
	if err == nil {
		writes = slices.DeleteFunc(writes, func(j *job) bool { return j.outcome.Status != sink.Pending })
		err = parallel.Each(ctx, len(writes), concurrency, func(i int) error { return d.writeOne(ctx, writes[i]) })
	}
	if err == nil && len(d.setbacks) > 0 {
		err = sink.Setback{Err: d.setbacks[0]}
	}
	return err
}

// setBack returns err only if it is a reason to stop.
func (d *delivery) setBack(err error) error {
	if !errors.Is(err, errNotIndexed) && httpjson.Status(err) != http.StatusConflict {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.setbacks = append(d.setbacks, err); len(d.setbacks) >= hopeless && !d.succeeded {
		return err
	}
	return nil
}

func (d *delivery) done(jobs ...*job) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.succeeded = true
	for _, j := range jobs {
		j.outcome.Status = sink.Done
	}
}

// writeOne writes also when the text is there already: that is no proof that it was indexed.
func (d *delivery) writeOne(ctx context.Context, j *job) error {
	err := d.write(ctx, d.fileURI(j), j.content)
	switch {
	case err == nil:
		d.done(j)
	case isRefusal(err):
		j.outcome = sink.Outcome{
			Status: sink.Parked,
			Reason: fmt.Sprintf("OpenViking refused it with status %d; the server's log says why", httpjson.Status(err)),
		}
	default:
		return d.setBack(err)
	}
	return nil
}

// isRefusal reports whether the server objects to the request itself.
func isRefusal(err error) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, httpjson.Status(err))
}

// writeBatches leaves Pending whatever it does not deliver, for writeOne. A
// batch locks its shelf, so each shelf gets one at a time.
func (d *delivery) writeBatches(ctx context.Context, writes []*job) error {
	byShelf := map[shelf][]*job{}
	var shelves []shelf
	for _, j := range writes {
		if byShelf[j.target] = append(byShelf[j.target], j); len(byShelf[j.target]) == minBatch {
			shelves = append(shelves, j.target)
		}
	}
	return parallel.Each(ctx, len(shelves), concurrency, func(i int) error {
		err := d.mkdir(ctx, d.uri(shelves[i]))
		for batch := range slices.Chunk(byShelf[shelves[i]], maxBatch) {
			if err == nil {
				err = d.writeBatch(ctx, batch)
			}
		}
		if needsSingleWrites(err) {
			return nil
		}
		return err
	})
}

// needsSingleWrites reports whether a failed batch may succeed note by note.
// It may be the fault of one note, or of a server without batches.
func needsSingleWrites(err error) bool {
	return errors.Is(err, errNotIndexed) || isRefusal(err) || refusalOf(err).Code == "RESOURCE_EXHAUSTED" && !asksForPause(err) ||
		slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusConflict}, httpjson.Status(err))
}

// writeBatch finds the server's shape of batch by trying: each refuses the other's.
func (d *delivery) writeBatch(ctx context.Context, batch []*job) error {
	root := d.uri(batch[0].target)
	if !d.wantsPreconditions.Load() {
		operations := make([]operation, len(batch))
		for i, j := range batch {
			operations[i] = operation{URI: d.fileURI(j), Content: j.content, Mode: "upsert"}
		}
		err := d.batchWrite(ctx, root, operations)
		if err == nil {
			d.done(batch...)
		}
		if !refusalOf(err).mentions("precondition") {
			return err
		}
		d.wantsPreconditions.Store(true)
	}
	// To replace, such a server wants the hash of what it holds. That is a
	// request for each note, so single writes do as well.
	batch = slices.DeleteFunc(slices.Clone(batch), func(j *job) bool { return j.exists })
	if len(batch) == 0 {
		return nil
	}
	operations := make([]operation, len(batch))
	for i, j := range batch {
		operations[i] = operation{URI: d.fileURI(j), Content: j.content, Precondition: &precondition{Kind: "create_if_absent"}}
	}
	err := d.batchWrite(ctx, root, operations)
	if err == nil {
		d.done(batch...)
	}
	return err
}
