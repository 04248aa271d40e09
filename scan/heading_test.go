package scan

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark/text"
)

func TestNestingIsBounded(t *testing.T) {
	for _, marker := range []string{"> ", "- ", "1. ", "> * "} {
		body := strings.Repeat(marker, 1000) + "deep\n\n# Title\n"
		depth := 0
		for node := blockParser.Parse(text.NewReader([]byte(body))); node != nil; node = node.FirstChild() {
			depth++
		}
		if title := firstHeading(body); depth > 2*maxNesting || title != "Title" {
			t.Errorf("%q: %d levels, title %q", marker, depth, title)
		}
	}
}
