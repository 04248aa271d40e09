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
	// Mark is the [sink.Marker]'s answer for the projects at the indexes in Marked.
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

// The standings. Their numbers are stored.
const (
	Delivered Standing = iota
	// Behind is yet to be sent.
	Behind
	// Waiting and Parked are the sink's answers of those names.
	Waiting
	Parked
	// Excluded is kept out by the route.
	Excluded
	// Withdrawing is excluded, and not yet known to be gone from the destination.
	Withdrawing
	// Remasking is held by the destination under older masking rules, and cannot be read at its source.
	Remasking
)

func (s Standing) isRefused() bool { return s == Excluded || s == Withdrawing }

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
		due := refill || route.lastChange(record) > c.Seq
		switch {
		case !route.mayHold(record):
			delete(c.Exceptions, i)
		case record.State == Forgotten: // even if excluded: some destinations keep a note that was only withdrawn
			if due {
				c.Exceptions[i] = Exception{Standing: Behind}
			}
		case refusal != "":
			if i >= c.Records && !route.Local {
				// It was never sent, so it is not even named. A local destination
				// may have it from before a lost state, and learns nothing by being told.
				c.Exceptions[i] = Exception{Excluded, refusal}
			} else if !was.isRefused() {
				c.Exceptions[i], saveFirst = Exception{Withdrawing, refusal}, true
			}
		case was.isRefused():
			c.Exceptions[i], saveFirst = Exception{Standing: Behind}, true
		case record.lacksNewMasks() && c.holdsOldMasks(i, record, route):
			c.Exceptions[i] = Exception{Standing: Remasking}
		case due, was == Remasking, was == Waiting && !route.Marks:
			c.Exceptions[i] = Exception{Standing: Behind}
		}
	}
	c.Seq, c.Records, c.Mark, c.Refilling = ledger.Seq, len(ledger.Records), mark, c.Refilling || refill
	return changed || saveFirst, saveFirst
}

// holdsOldMasks reports whether the destination has a copy from before the
// masking rules changed. The archive masks its own copies again.
func (c *Cursor) holdsOldMasks(index int, record *Record, route *Route) bool {
	was := c.Exceptions[index].Standing
	hasCopy := was == Delivered && index < c.Records
	return was == Remasking || hasCopy && route.lastChange(record) > c.Seq && !route.Archive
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
		if c.Exceptions[i].Standing.isRefused() && record.State == Live {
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
