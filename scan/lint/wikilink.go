package lint

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/text/unicode/norm"

	"memsync/scan"
)

// A wikilink is [[target]], which names a note by its name or its file.
type wikilink struct {
	target string
	offset int
}

func wikilinksIn(note string) (links []wikilink) {
	for offset := 0; ; {
		start := strings.Index(note[offset:], "[[")
		if start < 0 {
			return links
		}
		offset += start + len("[[")
		end := strings.IndexAny(note[offset:], "[]\n")
		if end <= 0 || !strings.HasPrefix(note[offset+end:], "]]") || strings.HasPrefix(note[offset+end:], "]](") {
			continue
		}
		target, _, _ := strings.Cut(note[offset:offset+end], "|")
		target, _, _ = strings.Cut(strings.TrimSuffix(target, `\`), "#")
		// Shell tests, character classes and nested lists have two brackets too.
		if target != "" && !strings.ContainsAny(target[:1], " :") && !strings.ContainsAny(target, `,"$`+hidden) {
			links = append(links, wikilink{target, offset})
		}
	}
}

// linkName leaves out the differences that a reader of a [[link]] would overlook.
func linkName(name string) string {
	name = strings.TrimSuffix(strings.ToLower(norm.NFC.String(strings.TrimSpace(name))), ".md")
	return strings.ReplaceAll(strings.ReplaceAll(name, "_", "-"), " ", "-")
}

// linkNames returns the names by which a [[link]] reaches the file.
func (f *file) linkNames() []string {
	return []string{linkName(f.rel), linkName(path.Base(f.rel)), linkName(f.name)}
}

func checkWikilinks(files []*file) {
	names := map[string]bool{}
	for _, f := range files {
		for _, name := range f.linkNames() {
			names[name] = true
		}
	}
	dead := map[*file][]wikilink{}
	for _, f := range files {
		unknown := slices.DeleteFunc(slices.Clone(f.wikilinks), func(link wikilink) bool {
			return names[linkName(link.target)] || f.folder.holds(link.target) || f.folder.holds(link.target+".md")
		})
		if len(unknown) == 0 {
			continue
		}
		code := codeIn(f.source.safe) // the costliest step, so it waits until now
		for _, link := range unknown {
			if code.holds(link.offset) {
				// What one note has as code, such as a TOML table, is no link in another.
				names[linkName(link.target)] = true
			} else {
				dead[f] = append(dead[f], link)
			}
		}
	}
	for f, links := range dead {
		lines := lineCounter{text: f.source.safe, line: 1}
		for _, link := range links {
			if !names[linkName(link.target)] {
				f.report(lines.at(link.offset), DeadWikilink, false, "[[%s]] matches no note's name or file; correct the link or write the note", link.target)
			}
		}
	}
}

// spans are parts of a text, in order.
type spans []text.Segment

func (s spans) holds(offset int) bool {
	next, _ := slices.BinarySearchFunc(s, offset+1, func(span text.Segment, stop int) int { return span.Stop - stop })
	return next < len(s) && s[next].Start <= offset
}

var codeParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		scan.MarkdownBlocks(),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 0)),
	)
})

// codeIn returns the code blocks and code spans of a Markdown text.
func codeIn(markdown string) (code spans) {
	_ = ast.Walk(codeParser().Parse(text.NewReader([]byte(markdown))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch leaf, isText := node.(*ast.Text); {
		case !entering:
		case isText && node.Parent().Kind() == ast.KindCodeSpan:
			code = append(code, leaf.Segment)
		case node.Kind() == ast.KindFencedCodeBlock, node.Kind() == ast.KindCodeBlock:
			code = append(code, node.Lines().Sliced(0, node.Lines().Len())...)
		}
		return ast.WalkContinue, nil
	})
	return code
}
