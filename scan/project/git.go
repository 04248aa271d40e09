package project

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// A Checkout is the git repository around a directory.
type Checkout struct {
	// Top is the working tree that holds the directory.
	Top string
	// Root is where Claude Code files the memory: Top, or for a linked
	// worktree the main checkout (the repository itself when that is bare).
	Root string
	// CommonDir holds the configuration that all worktrees share.
	CommonDir string
}

// Locate finds the repository around dir, which must be absolute. It reads
// git's files and never runs git.
func Locate(dir string) (Checkout, bool) {
	for top := dir; ; top = filepath.Dir(top) {
		dotGit := filepath.Join(top, ".git")
		if info, err := os.Stat(dotGit); err == nil {
			if info.IsDir() {
				return Checkout{Top: top, Root: top, CommonDir: dotGit}, true
			}
			return linkedCheckout(top, dotGit), true
		}
		if top == filepath.Dir(top) {
			return Checkout{}, false
		}
	}
}

// Root returns the root of the repository around dir, or else dir, with
// symlinks resolved.
func Root(dir string) string {
	dir = RealPath(dir)
	if checkout, ok := Locate(dir); ok {
		return checkout.Root
	}
	return dir
}

// linkedCheckout follows a .git file: a worktree, a submodule or a separate git directory.
func linkedCheckout(top, dotGit string) Checkout {
	gitDir := pathIn(dotGit, "gitdir:")
	checkout := Checkout{Top: top, Root: top, CommonDir: gitDir}
	if gitDir == "" {
		return checkout
	}
	common := pathIn(filepath.Join(gitDir, "commondir"), "")
	if common == "" {
		return checkout
	}
	checkout.CommonDir = common
	if pathIn(filepath.Join(gitDir, "gitdir"), "") != RealPath(dotGit) {
		return checkout // moved by hand: the repository no longer points back here
	}
	checkout.Root = common
	if filepath.Base(common) == ".git" {
		checkout.Root = filepath.Dir(common)
	}
	return checkout
}

// pathIn reads one of git's one-line pointer files.
func pathIn(file, prefix string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return RealPath(path)
}

// RealPath resolves the links in as much of path as exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

// Within returns path relative to dir, if it is dir or below it.
func Within(path, dir string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// remoteOf returns the normalised URL of origin, or else of the first remote.
func remoteOf(commonDir string) string {
	if commonDir == "" {
		return ""
	}
	config, err := os.ReadFile(filepath.Join(commonDir, "config"))
	if err != nil {
		return ""
	}
	var section, first string
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = strings.ToLower(line)
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, "[remote ") || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		remote := NormalizeRemote(configValue(value))
		if strings.HasPrefix(section, `[remote "origin"]`) {
			return remote
		}
		if first == "" {
			first = remote
		}
	}
	return first
}

func configValue(value string) string {
	value = strings.TrimSpace(value)
	if quoted, ok := strings.CutPrefix(value, `"`); ok {
		value, _, _ = strings.Cut(quoted, `"`)
		return value
	}
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, " ;")
	return value
}

// NormalizeRemote reduces any form of a git URL to "host/path" in lower case,
// without credentials, port or ".git". An absolute local path gets the host
// "localhost". It returns "" for a relative path.
func NormalizeRemote(remote string) string {
	remote = strings.ReplaceAll(strings.TrimSpace(remote), `\`, "/")
	var host, path string
	if _, rest, isURL := strings.Cut(remote, "://"); isURL {
		host, path = splitURL(rest)
	} else if isAbsolute(remote) {
		path = remote
	} else {
		var scp bool
		if host, path, scp = strings.Cut(withoutUser(remote), ":"); !scp || strings.Contains(host, "/") {
			return ""
		}
	}
	path = strings.Trim(strings.TrimSuffix(strings.Trim(strings.ToLower(path), "/"), ".git"), "/")
	if path == "" {
		return ""
	}
	if host == "" {
		host = "localhost"
	}
	return strings.ToLower(host) + "/" + path
}

// splitURL does not use url.Parse, which rejects the unescaped passwords that git accepts.
func splitURL(afterScheme string) (host, path string) {
	host, path, _ = strings.Cut(withoutUser(afterScheme), "/")
	path, _, _ = strings.Cut(path, "?")
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	return (&url.URL{Host: host}).Hostname(), path
}

// withoutUser drops "user@", and "user:password@" even where the password holds a slash.
func withoutUser(address string) string {
	at := strings.LastIndex(address, "@")
	if first, _, isPath := strings.Cut(address[:at+1], "/"); isPath && !strings.ContainsAny(first, ":@") {
		return address // the @ is in the path
	}
	return address[at+1:]
}

func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || len(path) > 2 && path[1:3] == ":/"
}
