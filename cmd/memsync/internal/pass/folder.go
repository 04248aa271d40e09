package pass

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"memsync/dedup"
	"memsync/scan"
	"memsync/scan/parallel"
)

// scanFolder brings one folder's ledger up to date.
func (p *pass) scanFolder(ctx context.Context, found *survey, source scan.Source, old *dedup.Ledger) parcel {
	folder := source.Folder()
	result := parcel{scanned: &scanned{survey: found, source: source, ledger: old}}
	now := dedup.Scan{
		Folder: folder, Rules: p.config.Masker.Fingerprint(), Deletions: p.deletions(folder.ID),
		Retired: found.isRetired(folder.ID), Settle: found.Projects.SettleAt,
		Forgotten: func(key string) bool {
			forgotten := found.Decisions.Forgotten
			return len(forgotten) > 0 && forgotten.Has(scan.GlobalNoteID(found.Decisions.Machine, &folder, key))
		},
	}
	// A retired folder is read only if a project is at its path again, and then only for new notes.
	if !now.Retired || exists(folder.Claim.Path) {
		now.Files, result.fresh, result.err = p.readFolder(ctx, source, old, found.Decisions.Retired[folder.ID].At)
		now.Unlisted = result.err != nil
	}
	if result.isUnreadable() && now.Deletions == dedup.Accept {
		now.Deletions = dedup.Guard // the notes may well be there
	}
	if result.isBusy() || result.isDormant() {
		old.Folder = folder
		return result
	}
	admitted := old.Admit(p.strays(ctx, found, old, &now))
	if now.Unlisted && len(old.Records) == 0 {
		old.Folder = folder
		return result
	}
	result.ledger, result.unsaved = dedup.Reconcile(old, now)
	result.unsaved = result.unsaved || admitted
	return result
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// strays returns the notes that sinks may hold, and that neither the folder nor a rebuilt ledger shows.
func (p *pass) strays(ctx context.Context, found *survey, old *dedup.Ledger, now *dedup.Scan) (strays []dedup.Stray) {
	isNew := old.Folder.ID == ""
	if isNew && now.Retired {
		retirement := found.Decisions.Retired[now.Folder.ID]
		for _, key := range slices.Sorted(maps.Keys(retirement.Keys)) {
			strays = append(strays, dedup.Stray{Key: key, Project: retirement.Project, State: dedup.Moved})
		}
	} else if isNew && isSingleProject(&now.Folder) && found.archived()[now.Folder.ID] {
		listed := dedup.Ledger{Files: now.Files}
		for _, note := range p.archive.notesIn(ctx, now.Folder.ID) {
			if listed.File(note.Key) == nil { // held, since a rebuilt state infers no deletion
				strays = append(strays, dedup.Stray{Key: note.Key, Project: note.Project, State: dedup.Held, Index: note.Index})
			}
		}
	}
	if p.Erase != nil && p.Erase.Folder.ID == now.Folder.ID {
		strays = append(strays, dedup.Stray{Key: p.Erase.Key, Project: p.Erase.Project, State: dedup.Deleted})
	}
	return strays
}

func isUnchanged(known *dedup.File, listed scan.File) bool {
	return known != nil && known.Trusted && known.Stat == listed.Stat && listed.Err == nil
}

// readFolder lists a source, and reads each file whose stat has changed. It
// leaves out the files that were last written before since.
func (p *pass) readFolder(ctx context.Context, source scan.Source, old *dedup.Ledger, since time.Time) ([]dedup.File, freshNotes, error) {
	started := time.Now()
	reader, err := source.Open(ctx)
	if err != nil {
		return nil, freshNotes{}, err
	}
	defer reader.Close()
	listed, err := reader.List()
	if err != nil {
		return nil, freshNotes{}, err
	}
	if !since.IsZero() {
		listed = slices.DeleteFunc(listed, func(file scan.File) bool { return file.Stat.Modified <= since.UnixNano() })
	}
	files := make([]dedup.File, len(listed))
	var changed []int
	sameRules := old.Rules == p.config.Masker.Fingerprint()
	for i, file := range listed {
		if known := old.File(file.Path); sameRules && isUnchanged(known, file) {
			files[i] = *known
		} else {
			changed = append(changed, i)
		}
	}

	folder := source.Folder()
	fresh := freshNotes{byKey: map[string]*scan.Note{}}
	var mu sync.Mutex
	parallel.Compute(ctx, len(changed), func(n int) {
		i := changed[n]
		var notes []*scan.Note
		files[i], notes = p.readFile(reader, &folder, listed[i])
		files[i].Trusted = files[i].Trusted && dedup.Trustworthy(listed[i].Stat, started)
		mu.Lock()
		defer mu.Unlock()
		for _, note := range notes {
			if fresh.notes < 3*batchNotes && fresh.bytes < 3*batchBytes {
				fresh.byKey[note.Key] = note
				fresh.add(load{1, len(note.Raw)})
			}
		}
	})
	if len(changed) > 0 {
		files = slices.DeleteFunc(files, func(file dedup.File) bool { return file.Path == "" })
		slices.SortFunc(files, func(a, b dedup.File) int { return cmp.Compare(a.Path, b.Path) }) // a masked name sorts elsewhere
	}
	return files, fresh, context.Cause(ctx)
}
