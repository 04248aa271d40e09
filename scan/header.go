package scan

import "strings"

// A Header says where the parts of a note's frontmatter are, for code that must
// point at them or change them in place. Positions are byte offsets.
type Header struct {
	// Start and End bound the lines between the rules. Body follows the closing rule.
	Start, End, Body int
	Values           []HeaderValue
}

// A HeaderValue is the value of a key or a list item, as written: with any
// quotes, comment and continuation lines.
type HeaderValue struct {
	// Key is empty for a list item.
	Key        string
	Start, End int
}

// LocateHeader finds the frontmatter that [SplitFrontmatter] reads. When there
// is none it reports false, and sets Start if a header opens but never closes.
func LocateHeader(text string) (header Header, ok bool) {
	offset, ownerIndent := 0, -1
	for line := range strings.Lines(text) {
		start := offset
		offset += len(line)
		line = strings.TrimRight(line, " \t\r\n")
		content := strings.TrimLeft(line, " \t")
		end := start + len(line)
		switch {
		case content == "":
		case header.Start == 0 && content != "---":
			return Header{}, false
		case header.Start == 0:
			header.Start = offset
		case content == "---":
			header.End, header.Body = start, offset
			if _, hasKeys := parseFields(strings.Split(text[header.Start:start], "\n"), false); !hasKeys {
				return Header{}, false
			}
			return header, true
		case ownerIndent >= 0 && indentOf(line) > ownerIndent:
			header.Values[len(header.Values)-1].End = end
		default:
			item := strings.TrimLeft(strings.TrimPrefix(content, "- "), " ")
			key, value, isKey := cutKey(item)
			ownerIndent = -1
			switch {
			case isKey && value != "" && (value[0] != '#' || !strings.EqualFold(key, "metadata")):
				ownerIndent = len(line) - len(item)
				header.Values = append(header.Values, HeaderValue{key, end - len(value), end})
			case !isKey && item != content:
				ownerIndent = indentOf(line)
				header.Values = append(header.Values, HeaderValue{"", end - len(item), end})
			}
		}
	}
	return Header{Start: header.Start}, false
}

// QuoteValue returns a YAML string that holds a header value just as it is written.
func QuoteValue(raw string) string {
	if !strings.ContainsAny(raw, `"\`) {
		return `"` + raw + `"`
	}
	return "'" + strings.ReplaceAll(raw, "'", "''") + "'"
}
