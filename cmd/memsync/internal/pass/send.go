package pass

import (
	"context"
	"fmt"
	"slices"

	"memsync/dedup"
	"memsync/scan"
	"memsync/scan/project"
	"memsync/sink"
)

// remoteBatchNotes keeps commits and progress frequent where each note is a request.
const remoteBatchNotes = 250

// A batch is the changes for one call of Apply.
type batch struct {
	load
	removals, puts []item
}

type item struct {
	sink.Change
	delivery *delivery
	task     dedup.Task
}

func (p *pass) lacksPath(of project.Project) bool {
	return p.RequirePath && of.Path == "" && !of.IsUserWide()
}

// send adds a folder's tasks to the batch, and flushes it whenever it is full.
func (r *round) send(ctx context.Context, d *delivery) {
	if r.pass.Mode == Inspect {
		return
	}
	change := sink.Change{Refill: d.cursor.Refilling, LastMark: d.cursor.Mark}
	if d.cursor.Refilling || r.pass.Undo {
		change.LastMark = d.cursor.LastMark
	}
	for _, file := range d.withheld {
		withhold := change
		withhold.Op, withhold.Size = sink.Withhold, file.Stat.Size
		withhold.Ref = scan.Ref{Folder: &d.ledger.Folder, Key: file.Path, Project: d.Projects.Settle(d.ledger.Folder.Claim)}
		r.batch.removals = append(r.batch.removals, item{Change: withhold, delivery: d})
	}
	limit := batchNotes
	if !r.Local {
		limit = remoteBatchNotes
	}
	for tasks := range slices.Chunk(d.tasks, limit) {
		if r.err != nil {
			return
		}
		for len(tasks) > 0 && r.err == nil {
			notes := r.notesFor(ctx, d, tasks)
			for i, note := range notes {
				change.Op, change.Ref, change.Note = tasks[i].Op, d.ledger.Ref(tasks[i].Record), note
				r.batch.add(item{change, d, tasks[i]})
			}
			if tasks = tasks[len(notes):]; r.batch.full() || r.batch.notes >= limit {
				r.apply(ctx)
				r.commit(d)
			}
		}
	}
}

func (b *batch) add(next item) {
	switch {
	case next.Op != sink.Put:
		b.removals = append(b.removals, next)
		b.notes++
	case next.Note != nil:
		b.puts = append(b.puts, next)
		b.load.add(load{1, len(next.Note.Raw)})
	}
}

// notesFor returns the note for each Put among the first tasks, as many as
// fill a batch. It reads again what the scan did not keep. A note that is no
// longer as recorded is nil, and stays behind until the next scan.
func (r *round) notesFor(ctx context.Context, d *delivery, tasks []dedup.Task) []*scan.Note {
	notes := make([]*scan.Note, 0, len(tasks))
	var reader scan.Reader
	var size load
	var lastFile string
	var lastRead []*scan.Note
	for _, task := range tasks {
		if size.full() {
			break
		}
		record := &d.ledger.Records[task.Record]
		matches := func(note *scan.Note) bool {
			return note != nil && note.Key == record.Key && dedup.Fingerprint(note.Hash[:]) == record.Hash
		}
		note := d.fresh.byKey[record.Key]
		if task.Op == sink.Put && !matches(note) && d.err == nil {
			if reader == nil {
				if reader, d.err = d.source.Open(ctx); d.err == nil {
					defer reader.Close() // before Apply, since the source's lock may be the sink's too
				}
			}
			if d.err == nil && record.File != lastFile {
				lastFile = record.File
				_, lastRead = r.pass.readFile(reader, &d.ledger.Folder, scan.File{Path: record.File})
			}
			if i := slices.IndexFunc(lastRead, matches); i >= 0 {
				note = lastRead[i]
			}
		}
		if task.Op != sink.Put || !matches(note) {
			notes = append(notes, nil)
			continue
		}
		placed := *note
		placed.Ref = d.ledger.Ref(task.Record)
		notes = append(notes, &placed)
		size.add(load{1, len(note.Raw)})
	}
	return notes
}

func (r *round) flush(ctx context.Context) {
	r.apply(ctx)
	r.commit(nil)
}

// apply hands the batch to the sink, and notes each answer in its cursor.
func (r *round) apply(ctx context.Context) {
	items := append(r.batch.removals, r.batch.puts...)
	if r.batch = (batch{}); len(items) == 0 || r.err != nil {
		return
	}
	changes := make([]sink.Change, len(items))
	for i := range items {
		changes[i] = items[i].Change
	}
	outcomes, err := r.outcomes(ctx, changes)
	r.fail(err)
	for i, outcome := range outcomes {
		next := &items[i]
		if next.Op == sink.Withhold || outcome.Status == sink.Pending {
			continue
		}
		answer := sent{Task: next.task, Outcome: outcome}
		answer.Reason, _ = r.pass.config.Masker.Mask(outcome.Reason)
		if next.Op == sink.Put {
			answer.title = next.Note.Title
			if outcome.Status == sink.Done && !next.Note.Index {
				r.run.Delivered++
			}
		}
		if !r.pass.Undo {
			next.delivery.cursor.Settle(answer.Task, answer.Outcome)
			next.delivery.unsaved = true
		}
		next.delivery.sent = append(next.delivery.sent, answer)
	}
	r.progress(0, len(items))
}

func (r *round) outcomes(ctx context.Context, changes []sink.Change) ([]sink.Outcome, error) {
	previewer, canPreview := r.sink.(sink.Previewer)
	if r.pass.Mode == DryRun {
		if canPreview && r.Local {
			return previewer.Preview(ctx, changes)
		}
		if screener, ok := r.sink.(sink.Screener); ok {
			return screener.Screen(changes)
		}
		return slices.Repeat([]sink.Outcome{{Status: sink.Done}}, len(changes)), nil
	}
	outcomes, err := r.sink.Apply(ctx, changes)
	if err == nil && canPreview && r.pass.ReadBack {
		err = readBack(ctx, previewer, changes, outcomes)
	}
	return outcomes, err
}

// readBack makes each written note that the sink does not hold pending again.
func readBack(ctx context.Context, previewer sink.Previewer, changes []sink.Change, outcomes []sink.Outcome) error {
	var written []sink.Change
	var positions []int
	for i, change := range changes {
		if change.Op == sink.Put && outcomes[i].Status == sink.Done {
			written, positions = append(written, change), append(positions, i)
		}
	}
	held, err := previewer.Preview(ctx, written)
	if err != nil {
		return fmt.Errorf("read back: %w", err)
	}
	for i, outcome := range held {
		if outcome.Status != sink.Unchanged {
			outcomes[positions[i]] = sink.Outcome{}
			err = fmt.Errorf("read back %s: it is not there as it was written; run again", written[i].Note.Path)
		}
	}
	return err
}
