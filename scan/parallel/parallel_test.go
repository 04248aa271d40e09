package parallel

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"time"
)

func TestEach(t *testing.T) {
	var sum, running atomic.Int64
	err := Each(t.Context(), 100, 3, func(i int) error {
		defer running.Add(-1)
		if running.Add(1) > 3 {
			return errors.New("too many at once")
		}
		time.Sleep(time.Microsecond)
		sum.Add(int64(i))
		return nil
	})
	if err != nil || sum.Load() != 4950 {
		t.Errorf("got sum %d, error %v", sum.Load(), err)
	}

	calls := 0
	fail := func(int) error { calls++; return io.EOF }
	if err := Each(t.Context(), 100, 1, fail); !errors.Is(err, io.EOF) || calls != 1 {
		t.Errorf("got %v after %d calls, want a stop at the first error", err, calls)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Each(ctx, 100, 3, fail); !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls, want none once cancelled", err, calls-1)
	}
}
