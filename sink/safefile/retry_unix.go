//go:build unix

package safefile

import "syscall"

const errCrossDevice = syscall.EXDEV

// retry has nothing to wait for here: an open file can be replaced or removed.
func retry(change func() error) error { return change() }
