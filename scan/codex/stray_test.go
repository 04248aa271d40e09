package codex

import (
	"errors"
	"strings"
	"testing"

	"memsync/scan"
)

func TestACopyOfCodexsFilesIsNeverUserWide(t *testing.T) {
	const group = "# Task Group: Queue\n\nRetries back off.\n"
	for _, test := range []struct{ name, text, copyOf string }{
		{"MEMORY.bak.md", group, "MEMORY.md"},
		{"old/MEMORY.md", "# Queue\napplies_to: cwd=/srv/queue\n", "MEMORY.md"},
		{"diff.md", "```diff\n+" + group, "MEMORY.md"},
		{"memory_summary.md", group, "MEMORY.md"},
		{"raw copy.md", "# Raw Memories\n\nText.\n", "raw_memories.md"},
		{"thread.md", rolloutText("/srv/queue", "Text.\n"), "a rollout summary"},
		{"short.md", "thread_id: t-1\ncwd: /srv/queue\n\nText.\n", "a rollout summary"},
		{"memory_summary.old.md", summaryText, "memory_summary.md"},
		{"skills/async/SKILL.md", "# TaskGroup usage\n\nthread_id: the worker's number\n\n## What is in memory dumps\n", ""},
	} {
		for _, text := range []string{test.text, scan.ByteOrderMark + strings.ReplaceAll(test.text, "\n", "\r\n")} {
			err := documents(t, homeWith(t, "memories/"+test.name, text))[0].Err
			skip, skipped := errors.AsType[*scan.SkipError](err)
			if skipped != (test.copyOf != "") || skipped && !strings.Contains(skip.Reason, test.copyOf) {
				t.Errorf("%s gave %v", test.name, err)
			}
		}
	}
}
