package scan

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// blockParser sees fences and comments, and leaves inline markup as it is.
var blockParser = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))

// firstHeading returns the text of the first Markdown heading, or "".
func firstHeading(body string) string {
	// Most notes open with their heading, which spares parsing the rest.
	if line, _, _ := strings.Cut(body, "\n"); strings.HasPrefix(line, "# ") {
		body = line
	}
	source := []byte(body)
	for node := blockParser.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() == ast.KindHeading {
			return strings.Join(strings.Fields(string(node.Lines().Value(source))), " ")
		}
	}
	return ""
}
