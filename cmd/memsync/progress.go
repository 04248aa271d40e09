package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"memsync/cmd/memsync/internal/term"
)

// longWork is how long a pass runs before it shows a bar.
const longWork = 400 * time.Millisecond

// progress draws a bar on stderr, if that is a terminal and the work is long.
type progress struct {
	timer *time.Timer

	mu            sync.Mutex
	bar           *progressbar.ProgressBar
	planned, sent int
	closed        bool
}

func newProgress() *progress {
	p := &progress{}
	if term.IsTerminal(os.Stderr) {
		p.timer = time.AfterFunc(longWork, p.show)
	}
	return p
}

func (p *progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.bar = progressbar.NewOptions(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("syncing"),
			progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false), progressbar.OptionThrottle(50*time.Millisecond))
		p.draw()
	}
}

func (p *progress) add(planned, sent int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.planned, p.sent = p.planned+planned, p.sent+sent
	if p.bar != nil {
		p.draw()
	}
}

// draw keeps the bar short of full, since more may yet be planned.
func (p *progress) draw() {
	p.bar.ChangeMax(max(p.planned, p.sent+1))
	_ = p.bar.Set(p.sent)
}

func (p *progress) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
