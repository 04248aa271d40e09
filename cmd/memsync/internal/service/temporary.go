package service

// IsTemporary reports whether the program was built by `go run`, and so will soon be gone.
func (s Spec) IsTemporary() bool { return isTemporaryBuild(s.Program) }
