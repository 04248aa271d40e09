package dedup

import (
	"strings"
	"testing"

	"memsync/scan/project"
	"memsync/sink"
)

// send advances the cursor, ends each task with status, and lists the tasks.
func send(cursor *Cursor, ledger *Ledger, route Route, mark string, status sink.Status) string {
	cursor.Advance(ledger, &route, mark)
	var sent []string
	for _, task := range cursor.Tasks(ledger, &route) {
		sent = append(sent, string(task.Op)+" "+ledger.Records[task.Record].Key[:1])
		cursor.Settle(task, sink.Outcome{Status: status})
	}
	return strings.Join(sent, ", ")
}

func TestCursor(t *testing.T) {
	type step struct {
		scan   Scan
		route  Route
		mark   string
		status sink.Status
		want   string
	}
	ab := scanOf("a b")
	noB := Route{Filters: []Filter{{ExcludeNotes: []string{"B.*"}}}}
	restamped := with(scanOf("a=x"), func(s *Scan) { s.Files[0].Sightings[0].Meaning = Fingerprint{'a'} })
	indexed := with(scanOf("a b"), func(s *Scan) { s.Files[0].Sightings[0].Index = true })
	mirror := Route{Traits: sink.Traits{MirrorsFiles: true}}
	userWide := func(words string) Scan {
		return with(scanOf(words), func(s *Scan) { s.Folder.Claim = project.Claim{UserWide: true} })
	}
	for name, steps := range map[string][]step{
		"changes go once, removals first": {
			{scan: ab, status: sink.Done, want: "put a, put b"},
			{scan: scanOf("a=x"), status: sink.Done, want: "delete b, put a"},
			{scan: scanOf("a=x")},
		},
		"a move goes with its put": {
			{scan: ab, status: sink.Done, want: "put a, put b"},
			{scan: with(scanOf("a b"), func(s *Scan) { s.Folder.Claim.Name = "other" }), want: "move a, put a, move b, put b"},
		},
		"a note that cannot be read is sent only for new masks": {
			{scan: scanOf("a"), status: sink.Done, want: "put a"},
			{scan: with(scanOf(""), func(s *Scan) { s.Unlisted = true })},
			{scan: with(scanOf(""), func(s *Scan) { s.Unlisted, s.Rules = true, "new" }), status: sink.Done, want: "put a"},
			{scan: with(scanOf("a"), func(s *Scan) { s.Rules = "new" }), want: "put a"},
		},
		"what is pending goes again": {{scan: ab, want: "put a, put b"}, {scan: ab, want: "put a, put b"}},
		"a new mark refills":         {{scan: ab, status: sink.Done, want: "put a, put b"}, {scan: ab, mark: "wiped", want: "put a, put b"}},
		"parked waits for an edit": {
			{scan: ab, status: sink.Parked, want: "put a, put b"}, {scan: scanOf("a b=x"), want: "put b"},
		},
		"waiting goes again, unless there is a mark to wait for": {
			{scan: ab, status: sink.Waiting, want: "put a, put b"},
			{scan: ab, route: Route{Marks: true}},
			{scan: ab, want: "put a, put b"},
		},
		"a filter withdraws, and lets in again": {
			{scan: ab, status: sink.Done, want: "put a, put b"},
			{scan: ab, route: noB, want: "withdraw b"},
			{scan: ab, route: noB, status: sink.Done, want: "withdraw b"},
			{scan: ab, route: noB},
			{scan: ab, want: "put b"},
		},
		"a note that was always excluded is never named": {
			{scan: ab, route: noB, status: sink.Done, want: "put a"}, {scan: scanOf("a"), route: noB},
		},
		"a restamp can be spared": {
			{scan: scanOf("a"), status: sink.Done, want: "put a"},
			{scan: restamped, route: Route{Traits: sink.Traits{IgnoresRestamps: true}}},
		},
		"an index goes to mirrors alone": {{scan: indexed, want: "put b"}},
		"a note that became an index leaves the others": {
			{scan: scanOf("a=x b"), status: sink.Done, want: "put a, put b"}, {scan: indexed, want: "delete a"},
		},
		"an index does not give an excluded note away": {
			{scan: indexed, route: mirror, status: sink.Done, want: "put a, put b"},
			{scan: indexed, route: Route{Traits: mirror.Traits, Filters: noB.Filters}, want: "withdraw a, withdraw b"},
		},
		"an ambiguous folder goes nowhere": {{scan: with(scanOf("a"), func(s *Scan) { s.Folder.Claim.Ambiguous = true })}},
		"user-wide notes go together": {
			{scan: userWide("a b"), status: sink.Done, want: "put a, put b"},
			{scan: userWide("a b=x"), route: Route{Traits: sink.Traits{WholeUserWide: true}}, want: "put a, put b"},
		},
	} {
		ledger, cursor := &Ledger{Epoch: 1}, &Cursor{}
		for i, step := range steps {
			ledger, _ = Reconcile(ledger, step.scan)
			if got := send(cursor, ledger, step.route, step.mark, step.status); got != step.want {
				t.Errorf("%s, step %d: sent %q, want %q", name, i+1, got, step.want)
			}
		}
	}
}

func TestProjectGlobs(t *testing.T) {
	app := project.Project{Name: "app", Path: "/home/me/Work/cafe\u0301/checkout", Remote: "example.com/acme/app"}
	for glob, want := range map[string]bool{
		"app": true, "check*": true, "/home/me/work": true, "/home/me/work/": true, "**/caf\u00e9/*": true, "example.com/acme": true, "example.com/*/app": true,
		"ap": false, "/home/me/wor": false, "example.com/other/*": false,
	} {
		if got := !(&Filter{ExcludeProjects: []string{glob}}).takesProject(app); got != want {
			t.Errorf("%q matches: %v", glob, got)
		}
	}
}

func TestAnEditThatWasNeverSentWaitsForItsFile(t *testing.T) {
	cursor, gone := &Cursor{}, with(scanOf(""), func(s *Scan) { s.Unlisted = true })
	send(cursor, after(scanOf("a")), Route{}, "", sink.Done)
	whileGone := send(cursor, after(scanOf("a"), scanOf("a=x"), gone), Route{}, "", sink.Done)
	onReturn := send(cursor, after(scanOf("a"), scanOf("a=x"), gone, scanOf("a=x")), Route{}, "", sink.Done)
	if whileGone != "" || onReturn != "put a" {
		t.Errorf("sent %q, and then %q", whileGone, onReturn)
	}
}
