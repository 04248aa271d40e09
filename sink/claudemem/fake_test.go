//go:build !interop

package claudemem

import (
	"testing"

	"memsync/sink/claudemem/workertest"
)

func startWorker(t testing.TB) *workertest.Worker { return workertest.StartFake(t).Worker }
