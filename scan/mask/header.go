package mask

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"memsync/scan"
)

// splitAtHeader cuts a span that runs out of the frontmatter in two, so that
// the closing rule stays.
func splitAtHeader(text string, secrets []Secret) []Secret {
	header, ok := scan.LocateHeader(text)
	if !ok {
		return secrets
	}
	var split []Secret
	for _, secret := range secrets {
		if secret.Start >= header.End || secret.End < header.End {
			split = append(split, secret)
			continue
		}
		lastLineEnd := len(strings.TrimRight(text[:header.End], "\r\n"))
		split = append(split, Secret{secret.Start, max(secret.Start, lastLineEnd), secret.Kind})
		if secret.End > header.Body {
			split = append(split, Secret{header.Body, secret.End, secret.Kind})
		}
	}
	return split
}

// mendHeader quotes the frontmatter values that a marker has spoilt: to YAML,
// a bracket opens a list.
func mendHeader(text string) string {
	header, _ := scan.LocateHeader(text)
	var out strings.Builder
	done := 0
	for _, value := range header.Values {
		raw := text[value.Start:value.End]
		if !strings.Contains(raw, markerPrefix) {
			continue
		}
		if markerLen(raw) > 0 || yaml.Unmarshal([]byte("key: "+raw), new(yaml.Node)) != nil {
			out.WriteString(text[done:value.Start])
			out.WriteString(scan.QuoteValue(raw))
			done = value.End
		}
	}
	return out.String() + text[done:]
}
