package pass

import (
	"cmp"
	"slices"

	"memsync/dedup"
	"memsync/scan/project"
	"memsync/sink"
)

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
	r.catchUp(d)
	isEmpty := len(d.ledger.Records)+len(d.ledger.Files) == 0
	if isEmpty || d.isDormant() && !d.hasCursor() {
		return false
	}
	if r.pass.Undo {
		d.tasks, *d.cursor = dedup.UndoTasks(d.ledger, &r.route), dedup.Cursor{LastMark: d.cursor.Mark}
		return true
	}
	d.advanced, saveFirst = d.cursor.Advance(d.ledger, &r.route, r.currentMark(d))
	all := d.cursor.Tasks(d.ledger, &r.route)
	d.tasks = slices.DeleteFunc(all, func(task dedup.Task) bool { return !r.isAsked(d, task) })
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

// hasCursor reports whether the destination was ever sent anything of this ledger.
func (d *delivery) hasCursor() bool { return d.cursor.Epoch == d.ledger.Epoch }

// catchUp takes the stored ledger where another process has delivered from a later one than the parcel's.
func (r *round) catchUp(d *delivery) {
	if !d.hasCursor() || d.cursor.Seq <= d.ledger.Seq {
		return
	}
	stored, err := r.pass.db.Ledgers([]string{d.ledger.Folder.ID})
	r.fail(err)
	if later := stored[0].Decode(); later.Epoch == d.ledger.Epoch {
		d.ledger = later
	}
}

// currentMark returns the cursor's own mark where the sink cannot give one.
func (r *round) currentMark(d *delivery) string {
	marker, ok := r.sink.(sink.Marker)
	if !ok || r.err != nil || !d.hasCursor() {
		return d.cursor.Mark
	}
	mark, err := d.mark(marker, d.cursor.MarkedProjects(d.ledger))
	if err != nil {
		r.fail(err)
		return d.cursor.Mark
	}
	return mark
}

// isAsked reports whether the request covers a task.
func (r *round) isAsked(d *delivery, task dedup.Task) bool {
	of := d.ledger.Projects[d.ledger.Records[task.Record].Project]
	switch {
	case d.isDormant():
		return task.Op != sink.Put
	case r.pass.Erase != nil && task.Op != sink.Forget:
		// A delivered note has a task only if it shares a file with the forgotten one.
		return d.cursor.Exceptions[task.Record].Standing == dedup.Delivered
	case task.Op == sink.Put && r.pass.lacksPath(of):
		return false
	}
	return d.covers(of)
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

// isAltered reports whether a folder has notes that are masked, skipped or excluded.
func isAltered(ledger *dedup.Ledger, cursor *dedup.Cursor) bool {
	return len(cursor.Withheld(ledger)) > 0 ||
		slices.ContainsFunc(ledger.Records, func(r dedup.Record) bool { return r.Masked && r.State == dedup.Live })
}
