//go:build !linux

package safefile

import "errors"

const canSyncFS = false

func syncFS(string) error { return errors.ErrUnsupported }
