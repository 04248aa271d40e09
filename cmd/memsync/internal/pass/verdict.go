package pass

import (
	"slices"

	"memsync/dedup"
	"memsync/sink"
)

// precedence says which status a note gets when the sinks differ: the last.
var precedence = []Status{"", Skipped, AlreadyImported, Failed, Stored}

// judge sums up what the destinations made of one record, and says apart
// from that whether any removed it. A status is empty when there is nothing to say.
func (t *tally) judge(ledger *dedup.Ledger, index int, deliveries []*delivery, answers []map[int]*sent) (file, removal FileReport) {
	for _, answered := range answers {
		if answer := answered[index]; answer != nil && answer.removed() {
			removal = FileReport{Status: Removed, Reason: removalReasons[answer.Op]}
		}
	}
	return t.judgeNote(ledger, index, deliveries, answers), removal
}

func (t *tally) judgeNote(ledger *dedup.Ledger, index int, deliveries []*delivery, answers []map[int]*sent) (file FileReport) {
	record := &ledger.Records[index]
	switch {
	case t.pass.Undo:
	case record.State == dedup.Held:
		return FileReport{Status: Held, Reason: "gone from its folder; `memsync ingest --accept-deletes` removes it from the sinks"}
	case record.State == dedup.Forgotten && ledger.File(record.File) != nil:
		file = FileReport{Status: Skipped, Reason: "forgotten; `memsync forget " + ledger.Ref(index).ID() + " --undo` lets it in again"}
	case record.State == dedup.Live && t.pass.lacksPath(ledger.Projects[record.Project]):
		return FileReport{Status: Skipped, Reason: "its project's path is unknown, and --require-cwd is set"}
	case record.State == dedup.Live && len(deliveries) == 0:
		return FileReport{Status: Skipped, Reason: "a note never returns to the agent that wrote it", Collective: true}
	}
	for i, d := range deliveries {
		if one := t.judgeOne(d, index, answers[i][index]); slices.Index(precedence, one.Status) > slices.Index(precedence, file.Status) {
			file = one
		}
	}
	file.Masked = record.Masked && record.State == dedup.Live && !t.pass.Undo
	return file
}

func (t *tally) judgeOne(d *delivery, index int, answer *sent) FileReport {
	name := d.destination.Name
	if answer != nil {
		switch {
		case answer.Status == sink.Done && answer.Op == sink.Put:
			return FileReport{Status: Stored, Title: answer.title}
		case answer.Status == sink.Parked:
			return FileReport{Status: Failed, Title: answer.title, Reason: name + " refused it: " + answer.Reason}
		}
	}
	if d.ledger.Records[index].State != dedup.Live || t.pass.Undo {
		return FileReport{}
	}
	switch exception := d.cursor.Exceptions[index]; {
	case exception.Standing == dedup.Delivered:
		return FileReport{Status: AlreadyImported}
	case exception.Standing == dedup.Parked:
		return FileReport{Status: Skipped, Reason: name + " refused it: " + exception.Reason}
	case exception.Standing != dedup.Behind:
		return FileReport{Status: Skipped, Reason: exception.Reason, Collective: exception.Standing == dedup.Waiting}
	case d.err != nil:
		return FileReport{Status: Failed, Reason: name + " is behind", Collective: true}
	case t.pass.Mode == Inspect:
		return FileReport{Status: Stored}
	}
	return FileReport{Status: Skipped, Reason: "it changed while it was being sent; the next pass takes it"}
}

var removalReasons = map[sink.Op]string{
	sink.Delete:   "deleted at its source",
	sink.Withdraw: "now excluded",
	sink.Undo:     "taken back",
	sink.Forget:   "forgotten",
}
