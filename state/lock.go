package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/zeebo/blake3"

	"memsync/sink/safefile"
)

// lockPatience is how long one memsync waits for another.
const lockPatience = 2 * time.Minute

// LockScan takes the lock that covers scanning and recording.
func (db *DB) LockScan(ctx context.Context) (unlock func(), err error) {
	return db.lock(ctx, "scan")
}

// LockDestination takes the lock that covers reading a destination's cursors,
// delivering and committing.
func (db *DB) LockDestination(ctx context.Context, destination string) (unlock func(), err error) {
	sum := blake3.Sum256([]byte(destination))
	return db.lock(ctx, fmt.Sprintf("sink-%x", sum[:8]))
}

func (db *DB) lock(ctx context.Context, name string) (unlock func(), err error) {
	if db.readOnly {
		return func() {}, nil
	}
	return lockFile(ctx, db.lockPath(name), lockPatience)
}

func (db *DB) lockPath(name string) string { return filepath.Join(db.dir, "locks", name+".lock") }

var errLocked = errors.New("another memsync holds it; run again when that one is done")

func lockFile(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), safefile.DirMode); err != nil {
		return nil, fmt.Errorf("take lock %s: %w; check that the folder is writable", path, err)
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(waiting, 3*time.Millisecond); err != nil {
		if ctx.Err() == nil && waiting.Err() != nil {
			err = errLocked
		}
		return nil, fmt.Errorf("take lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// A Watcher describes a running `memsync watch`.
type Watcher struct {
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Sinks maps the ID of each destination that it feeds to its name.
	Sinks map[string]string `json:"sinks"`
}

// Feeds reports whether there is a watcher, and it sends to the destination.
func (w *Watcher) Feeds(destination string) bool { return w != nil && w.Sinks[destination] != "" }

// ErrWatching means that a watcher is running already.
var ErrWatching = errors.New("another `memsync watch` is running")

// LockWatch makes this process the one watcher.
func (db *DB) LockWatch(ctx context.Context) (unlock func(), err error) {
	// The wait is for a `status` that is just probing the lock.
	unlock, err = lockFile(ctx, db.lockPath("watch"), 200*time.Millisecond)
	if errors.Is(err, errLocked) {
		err = ErrWatching
	}
	return unlock, err
}

func (db *DB) watcherPath() string { return filepath.Join(db.dir, "watcher.json") }

// Announce describes the watcher, which holds the lock, to other commands.
func (db *DB) Announce(watcher Watcher) error {
	data, err := json.Marshal(watcher)
	if err != nil {
		return err
	}
	return safefile.Write(db.watcherPath(), data)
}

// Watcher returns the running watcher, or nil. It creates nothing.
func (db *DB) Watcher() (*Watcher, error) {
	lock := flock.New(db.lockPath("watch"), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free || errors.Is(err, fs.ErrNotExist) {
		return nil, lock.Unlock()
	}
	if err != nil {
		return nil, fmt.Errorf("look for a watcher: %w", err)
	}
	var watcher Watcher
	if data, err := os.ReadFile(db.watcherPath()); err == nil {
		_ = json.Unmarshal(data, &watcher) // the lock is the proof; this only adds detail
	}
	return &watcher, nil
}
