package dedup

import (
	"slices"

	"memsync/scan/project"
	"memsync/sink"
)

// A Cursor is what one destination durably holds of one ledger: every change
// up to Seq, but for the exceptions. The zero Cursor holds nothing.
type Cursor struct {
	Epoch, Seq uint64
	// Records is how many the ledger had at Seq.
	Records int
	// Exceptions are by index of the record.
	Exceptions map[int]Exception
	// Mark is the destination's mark for the projects at the indexes in Marked.
	Mark   string
	Marked []int
	// Refilling says that the whole folder is on its way. LastMark is the mark
	// from before that began.
	Refilling bool
	LastMark  string
}

// An Exception is a record that a destination does not hold as the ledger has it.
type Exception struct {
	Standing Standing
	Reason   string
}

// A Standing is how a record stands with a destination.
type Standing uint8

// The standings.
const (
	Delivered Standing = iota
	Behind
	Waiting
	Parked
	Excluded
	// Withdrawing is excluded, and not yet known to be gone from the destination.
	Withdrawing
	// Remasking is held by the destination under older masking rules, and cannot be read at its source.
	Remasking
)

// A Task is a change to send for one record.
type Task struct {
	Record int
	Op     sink.Op
}

// MarkedProjects returns the projects that Mark was taken for.
func (c *Cursor) MarkedProjects(ledger *Ledger) []project.Project {
	var projects []project.Project
	for _, index := range c.Marked {
		if c.Epoch == ledger.Epoch && index < len(ledger.Projects) {
			projects = append(projects, ledger.Projects[index])
		}
	}
	return projects
}

// Advance moves the cursor to the end of the ledger, and makes an exception of
// each record that the destination lacks. mark is its mark for MarkedProjects.
//
// It reports whether the cursor changed, and whether it must be saved before
// anything is sent. That is so when a note is first let in or kept out: were
// the filters changed after a crash, nothing else would show what went under them.
func (c *Cursor) Advance(ledger *Ledger, route *Route, mark string) (changed, saveFirst bool) {
	refill := c.Epoch != ledger.Epoch || c.Mark != mark
	if refill && (!c.Refilling || c.LastMark == "") {
		c.LastMark = c.Mark
	}
	if c.Epoch != ledger.Epoch {
		*c = Cursor{Epoch: ledger.Epoch, LastMark: c.LastMark}
	}
	if c.Exceptions == nil {
		c.Exceptions = map[int]Exception{}
	}
	changed, saveFirst = refill || c.Seq != ledger.Seq, c.Records != len(ledger.Records)
	for i, refusal := range route.refusals(ledger) {
		record, was := &ledger.Records[i], c.Exceptions[i].Standing
		wasRefused := was == Excluded || was == Withdrawing
		seq := record.Seq
		if route.IgnoresRestamps {
			seq = record.MeaningSeq
		}
		switch due := refill || seq > c.Seq; {
		case record.Index && !record.WasNote && !route.MirrorsFiles:
			delete(c.Exceptions, i)
		case record.State == Forgotten: // some destinations keep a note that was only withdrawn
			if due {
				c.Exceptions[i] = Exception{Standing: Behind}
			}
		case refusal != "" && i >= c.Records && !route.Local: // a local one may have it from a lost state, and learns nothing by being asked
			c.Exceptions[i] = Exception{Excluded, refusal}
		case refusal != "" && !wasRefused:
			c.Exceptions[i], saveFirst = Exception{Withdrawing, refusal}, true
		case refusal != "":
		case wasRefused:
			c.Exceptions[i], saveFirst = Exception{Standing: Behind}, true
		case record.State.IsKept() && record.Hash == (Fingerprint{}) && (was == Remasking || was == Delivered && i < c.Records && seq > c.Seq && !route.Archive):
			c.Exceptions[i] = Exception{Standing: Remasking}
		case due, was == Remasking, was == Waiting && !route.Marks:
			c.Exceptions[i] = Exception{Standing: Behind}
		}
	}
	c.Seq, c.Records, c.Mark, c.Refilling = ledger.Seq, len(ledger.Records), mark, c.Refilling || refill
	return changed || saveFirst, saveFirst
}

var removals = map[State]sink.Op{Deleted: sink.Delete, Moved: sink.Move, Forgotten: sink.Forget}

// Tasks returns what can be sent now for the exceptions, removals first. A
// note that cannot be read stays behind until it can.
func (c *Cursor) Tasks(ledger *Ledger, route *Route) []Task {
	if len(c.Exceptions) == 0 {
		return nil
	}
	var remove, put []Task
	wholeUserWide := route.WholeUserWide && c.lacksUserWide(ledger)
	for i := range ledger.Records {
		record, standing := &ledger.Records[i], c.Exceptions[i].Standing
		isNote := !record.Index || route.MirrorsFiles
		switch {
		case standing == Withdrawing:
			remove = append(remove, Task{i, sink.Withdraw})
		case standing == Behind && record.State.IsTombstone():
			remove = append(remove, Task{i, removals[record.State]})
		case standing == Behind && !isNote:
			remove = append(remove, Task{i, sink.Delete})
		case standing == Remasking && isNote:
			put = append(put, Task{i, sink.Put})
		case record.State != Live || !isNote:
		case standing == Behind, wholeUserWide && standing < Parked && ledger.Projects[record.Project].IsUserWide():
			put = append(put, Task{i, sink.Put})
		}
	}
	return pairMoves(ledger, remove, put)
}

// pairMoves puts each Move just before the Put of the same note, so that one batch can have both.
func pairMoves(ledger *Ledger, remove, put []Task) []Task {
	putAt := map[string]int{}
	for i := 0; len(remove) > 0 && i < len(put); i++ {
		putAt[ledger.Records[put[i].Record].Key] = i
	}
	var tasks []Task
	before := map[int][]Task{}
	for _, task := range remove {
		if i, paired := putAt[ledger.Records[task.Record].Key]; paired && task.Op == sink.Move {
			before[i] = append(before[i], task)
		} else {
			tasks = append(tasks, task)
		}
	}
	for i, task := range put {
		tasks = append(append(tasks, before[i]...), task)
	}
	return tasks
}

func (c *Cursor) lacksUserWide(ledger *Ledger) bool {
	for i, exception := range c.Exceptions {
		record := &ledger.Records[i]
		sendable := exception.Standing == Behind && (record.State == Live || record.State.IsTombstone())
		if (sendable || exception.Standing == Withdrawing) && ledger.Projects[record.Project].IsUserWide() {
			return true
		}
	}
	return false
}

// UndoTasks returns an Undo for every note that the destination may hold.
func UndoTasks(ledger *Ledger, route *Route) []Task {
	var tasks []Task
	for i := range ledger.Records {
		if record := &ledger.Records[i]; !record.Index || record.WasNote || route.MirrorsFiles {
			tasks = append(tasks, Task{i, sink.Undo})
		}
	}
	return tasks
}

// Withheld returns the source files that the destination does not get.
func (c *Cursor) Withheld(ledger *Ledger) []*File {
	var files []*File
	for i := range ledger.Files {
		file := &ledger.Files[i]
		if file.Problem.isSkip() || slices.ContainsFunc(file.Sightings, func(s Sighting) bool { return s.Problem.isSkip() }) {
			files = append(files, file)
		}
	}
	for i := range ledger.Records {
		record := &ledger.Records[i]
		if standing := c.Exceptions[i].Standing; (standing == Excluded || standing == Withdrawing) && record.State == Live {
			files = append(files, ledger.File(record.File))
		}
	}
	return files
}

// Settle notes how a task ended.
func (c *Cursor) Settle(task Task, outcome sink.Outcome) {
	switch {
	case outcome.Status == sink.Pending:
	case task.Op == sink.Withdraw:
		if outcome.Status != sink.Waiting {
			c.Exceptions[task.Record] = Exception{Excluded, c.Exceptions[task.Record].Reason}
		}
	case outcome.Status == sink.Waiting:
		c.Exceptions[task.Record] = Exception{Waiting, outcome.Reason}
	case outcome.Status == sink.Parked:
		c.Exceptions[task.Record] = Exception{Parked, outcome.Reason}
	default:
		delete(c.Exceptions, task.Record)
	}
}

// MarkProjects chooses the projects that the next mark is taken for.
func (c *Cursor) MarkProjects(ledger *Ledger) []project.Project {
	c.Marked = nil
	for i := range ledger.Records {
		if record := &ledger.Records[i]; !record.State.IsTombstone() {
			c.Marked = append(c.Marked, record.Project)
		}
	}
	slices.Sort(c.Marked)
	c.Marked = slices.Clone(slices.Compact(c.Marked))
	return c.MarkedProjects(ledger)
}
