package codex

import "path/filepath"

// RewriteSigns returns the folders whose stat changes when Codex resets its
// memory or imports a project again, and not when one note is delivered.
func (h Home) RewriteSigns() []string {
	var signs []string
	for _, root := range h.Roots() {
		signs = append(signs, filepath.Join(root.Dir, extensionsDir), filepath.Join(root.Dir, ImportExtension, ResourcesDir))
	}
	return signs
}
