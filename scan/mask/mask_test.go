package mask

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func newMasker(t testing.TB, options Options) *Masker {
	t.Helper()
	masker, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return masker
}

var (
	madeUp     = regexp.MustCompile(`‹(\w+) ?(\d*)›`)
	anyMarker  = regexp.MustCompile(`\[REDACTED:[\w.-]+\]`)
	wantMasked = regexp.MustCompile(`(?s)⟦.*?⟧`)
	alphabets  = map[string]string{
		"hex":   "0123456789abcdef",
		"digit": "0123456789",
		"upper": "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
		"alnum": "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
		"b64":   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
	}
)

// expand fills in each ‹alphabet length› and ‹uuid›, so that no file holds anything like a real token.
func expand(text string, random *rand.Rand) string {
	text = strings.NewReplacer("‹uuid›", "‹hex 8›-‹hex 4›-‹hex 4›-‹hex 4›-‹hex 12›", "⏎", "\n", "‹dashes›", "-----").Replace(text)
	return madeUp.ReplaceAllStringFunc(text, func(field string) string {
		parts := madeUp.FindStringSubmatch(field)
		length, _ := strconv.Atoi(parts[2])
		value := make([]byte, length)
		for i := range value {
			value[i] = alphabets[parts[1]][random.IntN(len(alphabets[parts[1]]))]
		}
		return string(value)
	})
}

// cases returns the lines of a file under testdata, expanded.
func cases(t testing.TB, name string, seed uint64) (lines []string) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && !strings.HasPrefix(line, "//") {
			lines = append(lines, expand(line, random))
		}
	}
	return lines
}

var unbracket = strings.NewReplacer("⟦", "", "⟧", "")

func TestCases(t *testing.T) {
	masker := newMasker(t, Options{})
	for _, name := range []string{"secrets.txt", "ordinary.txt"} {
		for _, line := range cases(t, name, 1) {
			for _, line := range []string{line, strings.ReplaceAll("Notes\n\n"+line+"\n\nMore notes.\n", "\n", "\r\n")} {
				masked, count := masker.Mask(unbracket.Replace(line))
				if got, want := anyMarker.ReplaceAllString(masked, "▒"), wantMasked.ReplaceAllString(line, "▒"); got != want || count != strings.Count(line, "⟦") {
					t.Errorf("%s: masked %d in\n%q, giving\n%q", name, count, line, masked)
					break
				}
			}
		}
	}
}
