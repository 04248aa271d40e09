package pass

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"memsync/cmd/memsync/internal/config"
	"memsync/dedup"
	"memsync/scan/project"
	"memsync/sink"
)

// A round is one opening of a sink. After an error it sends no more, and only
// works out what is behind.
type round struct {
	*courier
	sink  sink.Sink
	route dedup.Route
	err   error
	// setback is trouble with some notes, which holds up no others.
	setback     error
	run         sink.Run
	undelivered []parcel
	batch       batch
	// complete holds the deliveries that end with the batch.
	complete []*delivery
}

// A delivery is one folder's way to one destination.
type delivery struct {
	parcel
	destination *config.Destination
	// ledger is the parcel's, or a later one that another process recorded.
	ledger *dedup.Ledger
	cursor *dedup.Cursor
	tasks  []dedup.Task
	// withheld are the source files to name in a refill.
	withheld []*dedup.File
	// partial says that the request left some tasks out.
	partial bool
	unsaved bool
	sent    []sent
	// err is why some tasks were not done.
	err error
}

// sent is a task that a sink answered.
type sent struct {
	dedup.Task
	sink.Outcome
	title string
}

func (r *round) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *round) open(wiring config.Wiring) {
	if r.sink != nil || r.err != nil {
		return
	}
	r.route = r.Route
	s, err := r.Open(wiring)
	if r.fail(err); err == nil {
		r.sink = s
		_, r.route.Marks = s.(sink.Marker)
	}
}

func (r *round) deliver(ctx context.Context, parcels []parcel) {
	if len(parcels) == 0 {
		return
	}
	if r.err == nil {
		unlock, err := r.pass.db.LockDestination(ctx, r.ID)
		if r.fail(err); err == nil {
			defer unlock()
		}
	}
	for _, d := range r.plan(parcels) {
		r.send(ctx, d)
		r.complete = append(r.complete, d)
	}
	r.flush(ctx)
}

// plan works out what each folder needs.
func (r *round) plan(parcels []parcel) []*delivery {
	parcels = retiredFirst(parcels, func(p parcel) bool { return p.isRetired(p.ledger.Folder.ID) })
	ids := make([]string, len(parcels))
	for i, next := range parcels {
		ids[i] = next.ledger.Folder.ID
	}
	cursors, err := r.pass.db.Cursors(r.ID, ids)
	r.fail(err)
	deliveries := make([]*delivery, len(parcels))
	saveFirst := map[string]*dedup.Cursor{}
	planned := 0
	for i, next := range parcels {
		d := &delivery{parcel: next, destination: r.Destination, ledger: next.ledger, cursor: &cursors[i]}
		if r.planFolder(d) {
			saveFirst[ids[i]] = d.cursor
		}
		deliveries[i], planned = d, planned+len(d.tasks)
	}
	if r.err == nil {
		r.fail(r.pass.db.SaveCursors(r.ID, saveFirst))
	}
	r.progress(planned, 0)
	return deliveries
}

// planFolder reports whether the cursor must be saved before anything is sent.
func (r *round) planFolder(d *delivery) (saveFirst bool) {
	if d.cursor.Epoch == d.ledger.Epoch && d.cursor.Seq > d.ledger.Seq {
		stored, err := r.pass.db.Ledgers([]string{d.ledger.Folder.ID})
		r.fail(err)
		if later := stored[0].Decode(); later.Epoch == d.ledger.Epoch {
			d.ledger = later
		}
	}
	dormant := errors.Is(d.scanned.err, errDormant)
	if len(d.ledger.Records)+len(d.ledger.Files) == 0 || dormant && d.cursor.Epoch != d.ledger.Epoch {
		return false
	}
	if r.pass.Undo {
		d.tasks, *d.cursor = dedup.UndoTasks(d.ledger, &r.route), dedup.Cursor{LastMark: d.cursor.Mark}
		return true
	}
	mark := d.cursor.Mark
	if marker, ok := r.sink.(sink.Marker); ok && r.err == nil && d.cursor.Epoch == d.ledger.Epoch {
		now, err := d.mark(marker, d.cursor.MarkedProjects(d.ledger))
		if r.fail(err); err == nil {
			mark = now
		}
	}
	d.unsaved, saveFirst = d.cursor.Advance(d.ledger, &r.route, mark)
	all := d.cursor.Tasks(d.ledger, &r.route)
	d.tasks = slices.DeleteFunc(all, func(task dedup.Task) bool {
		if dormant {
			return task.Op == sink.Put
		}
		if r.pass.Erase != nil && task.Op != sink.Forget {
			return d.cursor.Exceptions[task.Record].Standing != dedup.Delivered // but for what is filed with it
		}
		ref := d.ledger.Ref(task.Record)
		return !d.covers(ref.Project) || task.Op == sink.Put && r.pass.lacksPath(ref.Project)
	})
	d.partial = len(d.tasks) < len(all)
	saveFirst = r.markNewProjects(d) || saveFirst
	if d.cursor.Refilling && r.SharedWithImporter {
		d.withheld = d.cursor.Withheld(d.ledger)
	}
	if isAltered(d.ledger, d.cursor) {
		r.run.Altered = append(r.run.Altered, new(d.ledger.Folder))
	}
	return saveFirst
}

// markNewProjects takes the mark before a project's first note is sent. After
// an unfinished delivery, nothing else would show where its notes went.
func (r *round) markNewProjects(d *delivery) (marked bool) {
	marked = r.route.Marks && r.err == nil && slices.ContainsFunc(d.tasks, func(task dedup.Task) bool {
		return task.Op == sink.Put && !slices.Contains(d.cursor.Marked, d.ledger.Records[task.Record].Project)
	})
	if marked {
		r.remark(d)
	}
	return marked
}

func (d *delivery) mark(marker sink.Marker, projects []project.Project) (string, error) {
	return marker.Mark(&d.ledger.Folder, projects, cmp.Or(d.cursor.LastMark, d.cursor.Mark))
}

func isAltered(ledger *dedup.Ledger, cursor *dedup.Cursor) bool {
	return len(cursor.Withheld(ledger)) > 0 ||
		slices.ContainsFunc(ledger.Records, func(r dedup.Record) bool { return r.Masked && r.State == dedup.Live })
}

// commit saves the cursors of the deliveries that are complete, and of the
// one in progress: the sink commits first, the cursor second.
func (r *round) commit(inProgress ...*delivery) {
	cursors := map[string]*dedup.Cursor{}
	for _, d := range slices.Concat(inProgress, r.complete) {
		refilled := d.cursor.Refilling && r.err == nil && d.err == nil && !d.partial && !slices.Contains(inProgress, d)
		if r.pass.Undo || len(d.sent) == 0 && (r.err != nil || !d.unsaved && !refilled) {
			continue
		}
		if r.remark(d); refilled {
			d.cursor.Refilling, d.cursor.LastMark = false, ""
		}
		cursors[d.ledger.Folder.ID] = d.cursor
	}
	r.fail(r.pass.db.SaveCursors(r.ID, cursors))
	for _, d := range r.complete {
		if d.err = cmp.Or(d.err, r.err); d.err != nil {
			r.setback = cmp.Or(r.setback, d.err)
			r.undelivered = append(r.undelivered, parcel{scanned: d.scanned})
		}
		d.fresh = freshNotes{}
		r.pass.observer.delivered(d)
	}
	r.complete = nil
}

// remark takes the mark that the next pass compares with. Any cursor that says
// that a note is delivered needs one, or a wipe would not show.
func (r *round) remark(d *delivery) {
	if marker, ok := r.sink.(sink.Marker); ok && r.pass.Mode == Deliver {
		mark, err := d.mark(marker, d.cursor.MarkProjects(d.ledger))
		if r.fail(err); err != nil {
			mark = "unknown"
		}
		d.cursor.Mark = mark
	}
}

// finish ends the round, and returns the sink's advice.
func (r *round) finish(ctx context.Context) (advice []string) {
	if r.sink == nil {
		return nil
	}
	if finisher, ok := r.sink.(sink.Finisher); ok && r.err == nil && ctx.Err() == nil && r.pass.Mode == Deliver {
		r.fail(r.locked(ctx, func() error { return finisher.Finish(ctx) }))
	}
	if advisor, ok := r.sink.(sink.Advisor); ok && !r.pass.Undo {
		advice = advisor.Advice(r.run)
	}
	r.fail(r.sink.Close())
	r.fail(r.setback)
	return advice
}

func (r *round) progress(planned, sent int) {
	if r.pass.Progress != nil && planned+sent > 0 {
		r.pass.Progress(planned, sent)
	}
}
