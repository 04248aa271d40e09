package term

import (
	"errors"
	"strings"
	"testing"
)

func TestControlCharactersAreSpeltOut(t *testing.T) {
	const raw = "é\x1b[2J\u009b\u202e\t\r\n"
	var printed strings.Builder
	Printf(&printed, "%s %v\n", raw, errors.New("\a"))
	for got, want := range map[string]string{
		Text(raw):                      `é\x1b[2J\u009b\u202e` + "\t\n",
		printed.String():               `é\x1b[2J\u009b\u202e\t\r\n \a` + "\n",
		JSON("\"\x7f\u009b\u202e\"\n"): `"\u007f\u009b\u202e"` + "\n",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
