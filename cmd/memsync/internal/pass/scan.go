package pass

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"memsync/dedup"
	"memsync/scan"
	"memsync/state"
)

// A batch is big enough to spread the cost of a commit, and small enough to
// keep memory flat.
const (
	batchNotes = 1000
	batchBytes = 3 << 20
)

// A load measures notes against the size of a batch.
type load struct{ notes, bytes int }

func (l *load) add(other load) { l.notes, l.bytes = l.notes+other.notes, l.bytes+other.bytes }
func (l *load) full() bool     { return l.notes >= batchNotes || l.bytes >= batchBytes }

// scanned is a folder as one scan left it.
type scanned struct {
	*survey
	source scan.Source
	ledger *dedup.Ledger
	// err is why the folder could not be listed.
	err error
}

func retiredFirst[T any](folders []T, isRetired func(T) bool) []T {
	retired := slices.DeleteFunc(slices.Clone(folders), func(folder T) bool { return !isRetired(folder) })
	return append(retired, slices.DeleteFunc(slices.Clone(folders), isRetired)...)
}

// A parcel is a scanned folder on its way to the couriers.
type parcel struct {
	*scanned
	// fresh spares the couriers a second read of what the scan has read.
	fresh freshNotes
	// unsaved says that the ledger differs from the stored one.
	unsaved bool
}

type freshNotes struct {
	load
	byKey map[string]*scan.Note
}

// scan records how each source stands, and posts it to the couriers.
func (p *pass) scan(ctx context.Context, found *survey, sources []scan.Source) error {
	unlock, err := p.db.LockScan(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// A sink may hold equal texts as one, so the folder that a relink retired goes first.
	sources = retiredFirst(sources, func(source scan.Source) bool { return found.isRetired(source.Folder().ID) })
	ids := make([]string, len(sources))
	for i, source := range sources {
		ids[i] = source.Folder().ID
	}
	stored, err := p.db.Ledgers(ids)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parcels := make(chan parcel)
	go func() {
		defer close(parcels)
		inParallel(ctx, len(sources), func(i int) {
			old := stored[i].Decode()
			stored[i] = state.StoredLedger{}
			parcels <- p.scanFolder(ctx, found, sources[i], old)
		})
	}()
	var batch []parcel
	var size load
	for next := range parcels {
		batch = append(batch, next)
		// Unchanged ledgers weigh something too, until the couriers are done with them.
		if size.add(load{next.fresh.notes + len(next.ledger.Records)/8, next.fresh.bytes}); size.full() {
			if err := p.record(ctx, found, batch); err != nil {
				stop(err)
			}
			batch, size = nil, load{}
		}
	}
	return p.record(ctx, found, batch)
}

// record saves ledgers before any courier hears of them, so that no sink is
// ever ahead of the state.
func (p *pass) record(ctx context.Context, found *survey, batch []parcel) error {
	var unsaved []*dedup.Ledger
	for _, next := range batch {
		if next.unsaved {
			unsaved = append(unsaved, next.ledger)
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := cmp.Or(p.remember(ctx, found), p.db.SaveLedgers(unsaved)); err != nil {
		return err
	}
	posts := map[*courier][]parcel{}
	for _, next := range batch {
		takers := p.takers(&next.ledger.Folder)
		if errors.Is(next.err, scan.ErrBusy) {
			takers = nil
		}
		p.observer.scanned(next.scanned, len(takers))
		for _, c := range takers {
			posts[c] = append(posts[c], next)
		}
	}
	for _, c := range p.couriers {
		c.post(found.Wiring, posts[c])
	}
	return nil
}

func (p *pass) scanFolder(ctx context.Context, found *survey, source scan.Source, old *dedup.Ledger) parcel {
	folder := source.Folder()
	if p.Erase != nil && p.Erase.Folder.ID == folder.ID {
		old.Admit(p.Erase.Key, p.Erase.Project)
	}
	result := parcel{scanned: &scanned{survey: found, source: source, ledger: old}}
	now := dedup.Scan{
		Folder: folder, Rules: p.config.Masker.Fingerprint(), Deletions: p.deletions(folder.ID),
		Retired: found.isRetired(folder.ID), Settle: found.Projects.Settle,
		Forgotten: func(key string) bool {
			forgotten := found.Decisions.Forgotten
			return len(forgotten) > 0 && forgotten.Has(scan.GlobalNoteID(found.Decisions.Machine, &folder, key))
		},
	}
	if !now.Retired {
		now.Files, result.fresh, result.err = p.readFolder(ctx, source, old, old.Rules == now.Rules)
		now.Unlisted = result.err != nil
	}
	if now.Unlisted && !errors.Is(result.err, fs.ErrNotExist) && now.Deletions == dedup.Accept {
		now.Deletions = dedup.Guard // the notes may well be there
	}
	if errors.Is(result.err, scan.ErrBusy) || now.Unlisted && len(old.Records) == 0 {
		old.Folder = folder
		return result
	}
	result.ledger, result.unsaved = dedup.Reconcile(old, now)
	return result
}

// readFolder lists a source, and reads each file whose stat has changed.
func (p *pass) readFolder(ctx context.Context, source scan.Source, old *dedup.Ledger, sameRules bool) ([]dedup.File, freshNotes, error) {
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
	files := make([]dedup.File, len(listed))
	var changed []int
	for i, file := range listed {
		if known := old.File(file.Path); known != nil && known.Trusted && known.Stat == file.Stat && sameRules && file.Err == nil {
			files[i] = *known
		} else {
			changed = append(changed, i)
		}
	}

	folder := source.Folder()
	fresh := freshNotes{byKey: map[string]*scan.Note{}}
	var mu sync.Mutex
	inParallel(ctx, len(changed), func(n int) {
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
	files = slices.DeleteFunc(files, func(file dedup.File) bool { return file.Path == "" })
	slices.SortStableFunc(files, func(a, b dedup.File) int { return cmp.Compare(a.Path, b.Path) }) // a masked name sorts elsewhere
	return files, fresh, context.Cause(ctx)
}

// inParallel calls work for each number below count, on every core.
func inParallel(ctx context.Context, count int, work func(int)) {
	var next atomic.Int64
	drain := func() {
		for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			work(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count, 8) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}
