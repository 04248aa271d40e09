package mask

import (
	"strings"

	"memsync/scan"
)

// Private is the kind of a span that the user put between <private> tags.
const Private = "private"

// privateTag returns the length of the opening or closing tag at i, or 0.
// A tag alone between backticks is only being talked about.
func privateTag(text string, i int, opening string) int {
	if !hasPrefixFold(text[i:], opening) {
		return 0
	}
	rest, _, closed := strings.Cut(head(text[i+len(opening):], maxValue), ">")
	length := len(opening) + len(rest) + 1
	attributes := isBlank(at(rest, 0)) && strings.Contains(rest, "=")
	if !closed || !attributes && strings.TrimSpace(rest) != "" || at(text, i-1) == '`' && at(text, i+length) == '`' {
		return 0
	}
	return length
}

// privateSpan masks from <private> to its closing tag, or to the end of the text.
func (s *search) privateSpan(start, _ int) {
	if start < s.spansRead || privateTag(s.text, start, "<private") == 0 {
		return
	}
	s.spansRead = len(s.text)
	for i, depth := start, 0; i < len(s.text); i++ {
		if s.text[i] != '<' {
			continue
		}
		if privateTag(s.text, i, "<private") > 0 {
			depth++
		} else if n := privateTag(s.text, i, "</private"); n > 0 {
			if depth--; depth == 0 {
				s.spansRead = i + n
				break
			}
		}
	}
	s.blocks = append(s.blocks, Secret{start, s.spansRead, Private})
}

func isDash(b byte) bool { return b == '-' }

var (
	keyBegins = scan.LazyRegexp(`(?i)-{3,5} ?BEGIN[ A-Z0-9]{1,40}$`)
	keyArmour = scan.LazyRegexp(`(?i)-{3,5} ?(BEGIN|END)[ A-Z0-9]{1,40}KEY(?: BLOCK)? ?-{3,5}`)
)

// privateKey masks a PEM, OpenSSH or PGP private key with its armour.
// Armour with no key in it is only being talked about.
func (s *search) privateKey(words, body int) {
	text := s.text
	body += prefixLen(text[body:], " BLOCK")
	body += prefixLen(text[body:], " ")
	if words < s.keysRead || at(text, body) != '-' {
		return
	}
	from := max(0, words-64)
	begins := keyBegins().FindStringIndex(text[from:words])
	if begins == nil {
		return
	}
	body = skip(head(text, body+5), body, isDash)
	limit, closing := len(text), 0
	if next := keyArmour().FindStringSubmatchIndex(text[body:]); next != nil {
		limit = body + next[0]
		if strings.EqualFold(text[body+next[2]:body+next[3]], "END") {
			closing = body + next[1]
		}
	}
	s.keysRead = limit
	if end := keyEnd(text[:limit], body); end > body {
		s.blocks = append(s.blocks, Secret{from + begins[0], max(end, closing), "private-key"})
	}
}

// puttyKey masks the lines that follow "Private-Lines: 14".
func (s *search) puttyKey(start, _ int) {
	if start < s.keysRead {
		return
	}
	body := min(lineEnd(s.text, start)+1, len(s.text))
	lines, _, _ := strings.Cut(s.text[body:], "Private-")
	s.keysRead = body + len(lines)
	if end := keyEnd(s.text[:s.keysRead], body); end > body {
		s.blocks = append(s.blocks, Secret{body, end, "private-key"})
	}
}

// keyEnd returns where the key material that follows start ends, or start if
// there is none. A full line of base64 counts wherever it is, so that a key
// which is cut or interrupted is masked all the same. A shorter one counts
// only with no prose before it.
func keyEnd(text string, start int) int {
	const fullLine = 60
	end, prose := start, false
	for i := start; i < len(text); i++ {
		if text[i] == '\\' {
			i++ // an escaped line end
			continue
		}
		from := i
		if i = skip(text, i, isBase64Byte); i == from {
			continue
		}
		run := text[from:i]
		endsLine := i == len(text) || oneOf(text[i], "\r\n\\\"'`") || strings.HasPrefix(text[i:], "...")
		switch {
		case len(run) >= fullLine && !isHash(run) && (!prose || gibberish(run) >= len(run)/3):
			end, prose = i, false
		case prose:
		case len(run) >= minRun, endsLine && (end > start || len(run) >= 6):
			end = i
		default:
			prose = true
		}
		i--
	}
	return end
}
