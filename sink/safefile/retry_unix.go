//go:build unix

package safefile

import "syscall"

// ErrCrossDevice is how a rename to another file system fails.
const ErrCrossDevice = syscall.EXDEV

// retry has nothing to wait for here: an open file can be replaced or removed.
func retry(change func() error) error { return change() }
