package mask

import "strings"

// accepts weighs a label, a value and the link between them. The surer the
// label and the link, the less the value has to look like a secret.
func (l label) accepts(v value, link link) bool {
	if link <= adjacent && v.quote == 0 && len(v.text) < minRun && all(v.text, isLower) {
		return false // the next word of a sentence, which is by far the usual case
	}
	shape := shapeOf(v.text)
	if link == nearby {
		return shape == random && l.strength > vague && !l.doubtful && isLoneToken(v.text)
	}
	if l.doubtful {
		return l.acceptsDoubtfully(v, link, shape)
	}
	switch shape {
	case random:
		return l.strength > vague || isLoneToken(v.text) || link >= qualified && len(v.text) >= 20 && !isWordList(v.text)
	case identifier:
		long := len(v.text) > 12
		return l.strength >= credential && (long || link >= stated || l.strength == chosen && (link == qualified || v.quote != 0 || l.text[0] >= 0x80)) || l.strength == likely && long && link >= qualified
	case mixed:
		return l.acceptsMixed(v, link)
	case word:
		return l.acceptsWord(v, link)
	default:
		return false
	}
}

func (l label) acceptsDoubtfully(v value, link link, shape shape) bool {
	if l.text == "pin" {
		return (l.variable || link == assigned) && len(v.text) >= 4 && len(v.text) <= 8 && all(v.text, isDigit) && v.endsClause
	}
	if link == qualified || shape < mixed || len(v.text) < 6 || strings.Contains(v.text, " ") {
		return false
	}
	// Tests pass and compilers have passes, so that word needs the most.
	return l.text != "pass" || shape != identifier && (link >= stated || l.afterComma) &&
		(hasSymbol(v.text) || v.endsClause && (isCryptic(v.text) || all(v.text, isAlnum)))
}

func (l label) acceptsMixed(v value, link link) bool {
	digits := all(v.text, isDigit)
	spaces := strings.Contains(v.text, " ")
	if l.strength == chosen {
		if link >= stated {
			return (!digits || len(v.text) >= 4 && (v.endsClause || len(v.text) >= 6)) && (!spaces || v.quote != '`')
		}
		return len(v.text) >= 6 && !spaces && (link == qualified || v.quote != 0 || v.endsClause || !digits)
	}
	switch {
	case l.strength == vague || spaces:
		return false
	case l.strength == credential && l.setting && link == assigned:
		return len(v.text) >= 6
	case len(v.text) < 8 || digits && len(v.text) < 12:
		return false
	case l.strength == credential && link >= stated:
		return true
	}
	return gibberish(v.text) >= 3 && !isWordList(v.text) || link >= qualified && (hasSymbol(v.text) || all(v.text, isAlnum))
}

func (l label) acceptsWord(v value, link link) bool {
	if l.variable && l.setting && link == assigned && v.tight && l.strength >= credential {
		return !ordinaryWords.has(v.text)
	}
	switch {
	case v.quote == 0 && !v.endsClause && !v.tight, isOrdinary(v.text, v.quote == 0 || link == adjacent):
		return false
	case l.strength != chosen:
		return l.strength == credential && link == assigned && l.setting && len(v.text) >= 8 && !strings.Contains(v.text, " ")
	case v.quote == '`' && strings.ContainsAny(v.text, " _") && !strings.Contains(l.text, "phrase") && !isPassphrase(v.text):
		return false
	case link == assigned || v.quote != 0:
		return true
	}
	// A word with one capital is more likely a name: "the password is Anna's".
	return link >= qualified && len(v.text) >= 5 && (isLower(v.text[0]) || gibberish(v.text) > 0 || count(v.text, isUpper) > 1)
}

func hasSymbol(value string) bool { return strings.ContainsAny(value, "!@#$%^&*") }

// isCryptic reports whether value could not be a remark or a git hash.
func isCryptic(value string) bool { return hasSymbol(value) || gibberish(value) >= 3 && !isHash(value) }

// isLoneToken reports whether value looks like a secret with little help from
// its label: long, of mixed case, and not an object's id such as msg_01AbC.
func isLoneToken(value string) bool {
	prefix, _, isPrefixed := strings.Cut(value, "_")
	return len(value) >= 20 && count(value, isUpper) > 2 && count(value, isLower) > 2 &&
		(!isPrefixed || !idPrefixes.has(prefix))
}
