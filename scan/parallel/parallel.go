// Package parallel runs the steps of a loop on several goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to count-1, starting in order, with at most limit calls
// under way. After the first error, or once ctx is done, it starts no more, and
// returns that error. Calls under way run to their end, so that what they did is known.
func Each(ctx context.Context, count, limit int, do func(i int) error) (first error) {
	var next atomic.Int64
	var failed sync.Once
	drain := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = do(i)
			}
			if err != nil {
				next.Store(int64(count))
				failed.Do(func() { first = err })
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(limit, count) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
	return first
}

// Compute is [Each] for work that cannot fail and is bound by the processor.
// The caller learns from ctx whether all of it was done.
func Compute(ctx context.Context, count int, work func(i int)) {
	const maxCores = 8
	_ = Each(ctx, count, min(runtime.GOMAXPROCS(0), maxCores), func(i int) error {
		work(i)
		return nil
	})
}
