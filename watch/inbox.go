package watch

import (
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// maxInbox bounds the memory that a burst can take. Past it, events count as lost.
const maxInbox = 1 << 15

// An inbox collects events. Its goroutine does nothing else, so that the
// kernel's queue stays short, and because fsnotify's Add and Remove can block
// until an event or error has been received.
type inbox struct {
	arrived chan struct{}

	mu     sync.Mutex
	events map[string]fsnotify.Op // by path
	lost   error
	latest time.Time
}

func newInbox() *inbox { return &inbox{arrived: make(chan struct{}, 1)} }

// drain returns when the notifier is closed.
func (in *inbox) drain(notifier *fsnotify.Watcher) {
	for {
		select {
		case event, open := <-notifier.Events:
			if !open {
				return
			}
			if event.Op != fsnotify.Write || !isScratch(filepath.Base(event.Name)) {
				in.put(event, nil)
			}
		case err, open := <-notifier.Errors:
			if !open {
				return
			}
			in.put(fsnotify.Event{}, err)
		}
	}
}

func (in *inbox) put(event fsnotify.Event, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case err != nil:
		in.lost = err
	case len(in.events) >= maxInbox:
		in.lost = fsnotify.ErrEventOverflow
	case in.events == nil:
		in.events = map[string]fsnotify.Op{event.Name: event.Op}
	default:
		in.events[event.Name] |= event.Op
	}
	in.latest = time.Now()
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

func (in *inbox) quietFor() time.Duration {
	in.mu.Lock()
	defer in.mu.Unlock()
	return time.Since(in.latest)
}

// take empties the inbox. An error means that the events are not all there.
func (in *inbox) take() (map[string]fsnotify.Op, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	events, lost := in.events, in.lost
	in.events, in.lost = nil, nil
	return events, lost
}
