package manual

import "strings"

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func fishQuote(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}

// roffText keeps one line from being read as a request, and its punctuation fit to paste into a shell.
func roffText(line string) string {
	line = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "~", `\(ti`).Replace(line)
	if strings.HasPrefix(line, ".") {
		return `\&` + line
	}
	return line
}

// roffParagraphs fills prose, and keeps the lines of a paragraph with any indented: an example.
func roffParagraphs(text string) string {
	var roff strings.Builder
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		paragraph = strings.Trim(paragraph, "\n")
		if paragraph == "" {
			continue
		}
		before, after := ".PP\n", ""
		if strings.Contains("\n"+paragraph, "\n ") {
			before, after = ".PP\n.nf\n", ".fi\n"
		}
		roff.WriteString(before)
		for line := range strings.SplitSeq(paragraph, "\n") {
			roff.WriteString(roffText(line) + "\n")
		}
		roff.WriteString(after)
	}
	return roff.String()
}
