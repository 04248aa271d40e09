package mask

import (
	"iter"
	"regexp"
	"strings"

	"memsync/scan"
)

// tokenPrefixes yields the best-known prefixes with their kinds. Their tokens
// are masked at any length, since vendors change formats and people cut them short.
func tokenPrefixes() iter.Seq2[string, string] {
	return func(yield func(prefix, kind string) bool) {
		for _, family := range [...]struct{ kind, prefixes string }{
			{"api-key", "sk- sk_live_ sk_test_ rk_live_ AIza gsk_ whsec_ GOCSPX- tskey-"},
			{"token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xapp- hf_ npm_ ya29. hvs. eyJ"},
			{"aws-access-token", "AKIA ASIA"},
		} {
			for prefix := range strings.FieldsSeq(family.prefixes) {
				if !yield(prefix, family.kind) {
					return
				}
			}
		}
	}
}

func (s *search) prefixedToken(prefix, kind string, start int) {
	text := s.text
	if isAlnum(at(text, start-1)) && at(text, start-2) != '\\' || start < s.tokensRead || !strings.HasPrefix(text[start:], prefix) {
		return
	}
	end := skip(text, start+len(prefix), isRunByte)
	if prefix == "eyJ" {
		// Any JSON in base64 starts so. A JSON web token has three parts.
		end = skip(text, end, isNameByte)
	}
	s.tokensRead = end
	token := strings.TrimRight(text[start:end], "._-")
	body := token[min(len(prefix), len(token)):]
	switch {
	case len(body) < minRun || isPlaceholder(token) || prefix == "eyJ" && strings.Count(body, ".") < 2:
	case gibberish(body) >= 7 && !isWordList(body), all(body, isAlnum), strings.HasPrefix(token, "sk-ant-") && len(token) >= 32:
		s.add(start, start+len(token), kind)
	}
}

// A lineRule is a pattern for lines that hold one of its keywords. The secret
// is the first capture group that takes part.
type lineRule struct {
	kind, keywords string
	// needs is text that the rest of the line must hold, which spares the pattern most lines.
	needs string
	// least is the plainest value that counts.
	least  shape
	regexp func() *regexp.Regexp
}

const (
	// argument is one word of a shell command.
	argument = `(?:\x60([^\x60\s]+)\x60|"([^"\n]+)"|'([^'\n]+)'|([^\s"'\x60\-\x{2000}-\x{ffff}][^\s"'\x60\x{2000}-\x{ffff}]*))`
	// options is what may lie between a command and one of its flags.
	options = `\b(?:[^\n|;&\x60]{0,200}?)`
)

var lineRules = [...]lineRule{
	{"password", "curl ", " -", word, scan.LazyRegexp(`\bcurl` + options + ` (?:-[a-zA-Z]*u ?|--(?:proxy-)?user[ =])["']?[^\s:"']*:([^\s"'\x60]+)`)},
	{"password", "mysql,mariadb", " -p", word, scan.LazyRegexp(`\b(?:mysql|mariadb)[a-z-]*` + options + ` -p` + argument)},
	{"password", "sshpass", " -p", word, scan.LazyRegexp(`\bsshpass +-p ?` + argument)},
	{"password", "redis-cli", " -a", word, scan.LazyRegexp(`\bredis-cli` + options + ` -a ` + argument)},
	{"password", "login ,mongo", " -p ", word, scan.LazyRegexp(`\b(?:(?:docker|podman|registry|az|oc|cf) login|mongo(?:sh|dump|restore|export|import)?)` + options + ` -p ` + argument)},
	{"password", "sqlcmd", " -P", word, scan.LazyRegexp(`\bsqlcmd` + options + ` -P ?` + argument)},
	{"password", "ldap", " -w ", word, scan.LazyRegexp(`\bldap[a-z]+` + options + ` -w ` + argument)},
	{"password", "htpasswd -", "b", mixed, scan.LazyRegexp(`\bhtpasswd -(?:(?:\w*n\w*b|\w*b\w*n)\w*|\w*b\w* \S+) \S+ ` + argument)},
	{"password", "sqlplus,expdp,impdp", "/", word, scan.LazyRegexp(`\b(?:sqlplus|expdp|impdp)(?: -\w+)* ["']?\w+/([^\s@/"'\x60]+)`)},
	{"secret", "secret set ", " -", word, scan.LazyRegexp(`\bgh secret set` + options + ` (?:-b ?|--body[ =])` + argument)},
	{"password", "auth=,auth =,auth(,login(,credential(,credentials(", ",", mixed, scan.LazyRegexp(`(?i)(?:auth|login|credentials?)(?: ?= ?)?\((?:"[^"]*"|'[^']*'|[\w.]+), ?(?:"([^"\s]+)"|'([^'\s]+)')\)`)},
	{"password", ":543,:643,:*:", "", word, scan.LazyRegexp(`(?:^|[\s"'\x60])[\w.*-]+:(?:[56]43\d|\*):[\w*-]+:[\w.*@-]+:([^\s"'\x60]+)`)}, // .pgpass
	{"password", "echo ", "|", word, scan.LazyRegexp(`\becho (?:-n )?` + argument + ` *\| *(?:sudo -S|[^|\n]{0,200}--password-stdin)`)},
	{"password", "identified ", "'", word, scan.LazyRegexp(`(?i)\bidentified (?:with \w+ )?by '([^'\n]+)'`)},
	{"password", "@tcp(", "", word, scan.LazyRegexp(`\w:([^\s:"'\x60]+)@tcp\(`)},
	{"password", "login ,log in ,sign in ", " with ", mixed, scan.LazyRegexp(`(?i)\b(?:log ?in|sign in) (?:\S+ ){0,3}with \x60?[\w.@+-]+\x60?(?: ?/ ?|:)\x60?([^\s\x60/]*[^\s\x60/.,)])(?:[.,)\x60]|\s|$)`)},
	{"password", "password from ", " to ", mixed, scan.LazyRegexp(`(?i)password from ` + argument + ` to `)},
	{"aws-secret-key", "akia", "", random, scan.LazyRegexp(`AKIA[A-Z0-9]{16}[^A-Za-z0-9]{1,8}?([A-Za-z0-9/+]{40})(?:[^A-Za-z0-9/+]|$)`)},
	{"webhook", "hooks.slack.com/,/api/webhooks/,/bot/v2/hook/", "", mixed, scan.LazyRegexp(`(?:hooks\.slack\.com/\w+/|/api/webhooks/\d+/|/bot/v2/hook/)([\w/-]{20,})`)},
	{"token", ":aa", "", random, scan.LazyRegexp(`(\d{8,12}:AA[\w-]{30,})`)}, // a Telegram bot
}

// matchLine tries a rule on the line that holds the keyword at i.
func (s *search) matchLine(number, i int) {
	if i < s.linesRead[number] {
		return
	}
	end := lineEnd(s.text, i)
	for end < len(s.text) && strings.HasSuffix(strings.TrimSuffix(s.text[:end], "\r"), `\`) {
		end = lineEnd(s.text, end+1)
	}
	s.linesRead[number] = end
	rule := &lineRules[number]
	if !strings.Contains(s.text[i:end], rule.needs) {
		return
	}
	start := skipBack(s.text, i, maxValue, inLine)
	line := joinContinued.Replace(s.text[start:end])
	for _, match := range rule.regexp().FindAllStringSubmatchIndex(line, -1) {
		from, to := firstGroup(match)
		if !oneOf(at(line, to), "\"'`@") {
			to = from + len(trimPunctuation(line[from:to]))
		}
		if shapeOf(line[from:to]) >= rule.least {
			s.add(start+from, start+to, rule.kind)
		}
	}
}

// joinContinued makes one line of a shell command, and keeps every offset.
var joinContinued = strings.NewReplacer("\\\r\n", "   ", "\\\n", "  ")

// urlPassword finds the credentials in scheme://user:password@host.
func (s *search) urlPassword(_, start int) {
	rest := head(s.text[start:], maxValue)
	rest = rest[:skip(rest, 0, func(b byte) bool { return !isSpace(b) && !oneOf(b, "\"`") })]
	end := credentialsEnd(rest)
	user, password, found := strings.Cut(rest[:end], ":")
	afterPort := skip(password, 0, isDigit)
	if strings.ContainsAny(user, "/?#[") || afterPort > 0 && oneOf(at(password, afterPort), "/?,)") {
		return
	}
	s.labelsRead = max(s.labelsRead, start+end)
	switch {
	case (len(user) >= 20 || isMixedCase(user)) && len(user) >= minRun && shapeOf(user) >= identifier && (password == "" || password == "x-oauth-basic"):
		s.add(start, start+len(user), "token")
	case found && !isPlaceholder(password):
		s.add(start+len(user)+1, start+len(user)+1+len(password), "password")
	}
}

// credentialsEnd returns the position of the "@" before a URL's host, or 0.
// People leave "@" and "/" unescaped in passwords, so it need not be the first.
func credentialsEnd(url string) (end int) {
	for i := range len(url) {
		if url[i] != '@' {
			continue
		}
		end = i
		hostEnd := skip(url, i+1, func(b byte) bool { return isNameByte(b) || b == ':' })
		if host := url[i+1 : hostEnd]; (strings.ContainsAny(host, ".:") || host == "localhost") && oneOf(at(url, hostEnd), "/?,;)'") {
			break
		}
	}
	return end
}
