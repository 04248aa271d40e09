package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A jsonFile is an agent's settings as a syntax tree, so that an edit keeps
// every other byte, and taking it back gives the file as it was.
type jsonFile struct {
	root hujson.Value
	// indent is one level of the file's indentation, and eol its line end.
	indent, eol string
}

// A container that memsync makes has a line end before its closing bracket
// even when empty. That tells it from an empty one of the user's, which stays.
func parseJSON(text string) (*jsonFile, error) {
	f := &jsonFile{indent: "  ", eol: lineEnd(text)}
	if strings.TrimSpace(text) == "" {
		text = "{\n}\n"
	}
	var err error
	if f.root, err = hujson.Parse([]byte(text)); err != nil {
		return nil, err
	}
	top, ok := f.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	if len(top.Members) > 0 {
		if _, indent, found := bytes.Cut(top.Members[0].Name.BeforeExtra, []byte("\n")); found && len(bytes.TrimSpace(indent)) == 0 {
			f.indent = string(indent)
		}
	}
	return f, nil
}

func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (f *jsonFile) String() string {
	if isOursAndEmpty(f.root.Value) {
		return ""
	}
	return f.root.String()
}

func (f *jsonFile) newLine(depth int) hujson.Extra {
	return hujson.Extra(f.eol + strings.Repeat(f.indent, depth))
}

func isOursAndEmpty(value hujson.ValueTrimmed) bool {
	switch v := value.(type) {
	case *hujson.Object:
		return len(v.Members) == 0 && isLineEnd(v.AfterExtra)
	case *hujson.Array:
		return len(v.Elements) == 0 && isLineEnd(v.AfterExtra)
	}
	return false
}

func isLineEnd(extra hujson.Extra) bool {
	return bytes.Contains(extra, []byte("\n")) && len(bytes.TrimSpace(extra)) == 0
}

func (f *jsonFile) find(path ...string) *hujson.Value {
	return f.root.Find("/" + strings.Join(path, "/"))
}

// decode reads the value at path, and reports whether there is one that fits.
func decode(value *hujson.Value, into any) bool {
	if value == nil {
		return false
	}
	standard := value.Clone()
	standard.Standardize()
	return json.Unmarshal(standard.Pack(), into) == nil
}

func (f *jsonFile) encode(value any, depth int) (hujson.ValueTrimmed, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(f.indent, depth), f.indent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(f.eol)))
	return parsed.Value, err
}

// ensure returns the value at path, adding it and the objects above it where they are missing.
func (f *jsonFile) ensure(path []string, missing hujson.ValueTrimmed) (*hujson.Value, error) {
	if len(path) == 0 {
		return &f.root, nil
	}
	if found := f.find(path...); found != nil {
		return found, nil
	}
	above, name := path[:len(path)-1], path[len(path)-1]
	parent, err := f.ensure(above, &hujson.Object{AfterExtra: f.newLine(len(above))})
	if err != nil {
		return nil, err
	}
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("%q is not an object", strings.Join(above, "."))
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: f.newLine(len(path)), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: missing},
	})
	return f.find(path...), nil
}

// set makes value the member at path.
func (f *jsonFile) set(path []string, value any) error {
	encoded, err := f.encode(value, len(path))
	if err != nil {
		return err
	}
	member, err := f.ensure(path, encoded)
	if err == nil {
		member.Value = encoded
	}
	return err
}

// push appends value to the array at path.
func (f *jsonFile) push(path []string, value any) error {
	encoded, err := f.encode(value, len(path)+1)
	if err != nil {
		return err
	}
	member, err := f.ensure(path, &hujson.Array{AfterExtra: f.newLine(len(path))})
	if err != nil {
		return err
	}
	array, ok := member.Value.(*hujson.Array)
	if !ok {
		return fmt.Errorf("%q is not an array", strings.Join(path, "."))
	}
	array.Elements = append(array.Elements, hujson.Value{BeforeExtra: f.newLine(len(path) + 1), Value: encoded})
	return nil
}

// elements returns the elements of the array at path, if that is one.
func (f *jsonFile) elements(path []string) *[]hujson.Value {
	if member := f.find(path...); member != nil {
		if array, ok := member.Value.(*hujson.Array); ok {
			return &array.Elements
		}
	}
	return new([]hujson.Value)
}

// remove takes out the member at path, and the containers above that were only there for it.
func (f *jsonFile) remove(path []string) {
	above, name := path[:len(path)-1], path[len(path)-1]
	parent := &f.root
	if len(above) > 0 {
		parent = f.find(above...)
	}
	object := parent.Value.(*hujson.Object)
	object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == name })
	if len(above) > 0 && isOursAndEmpty(object) {
		f.remove(above)
	}
}
