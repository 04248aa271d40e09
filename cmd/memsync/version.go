package main

import (
	"runtime/debug"
	"strings"
)

// releaseVersion is set by the linker in a release.
var releaseVersion string

// version falls back on what the go command stamps: a tag, or a date and commit.
func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}
