package event

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func path(t testing.TB, text string) Path {
	t.Helper()
	p, err := ParsePath(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// parentIn is the map that holds a path's last name. With create it makes the
// maps on the way, as Put does.
func parentIn(model map[string]any, names []string, create bool) map[string]any {
	for _, name := range names[:len(names)-1] {
		if model[name] == nil && create {
			model[name] = map[string]any{}
		}
		if model, _ = model[name].(map[string]any); model == nil {
			return nil
		}
	}
	return model
}

// randomEdit makes the same edit to an event and to its model.
func randomEdit(t *testing.T, random *rand.Rand, e *Event, model map[string]any) {
	names := []string{pick(random, "a", "b", "\n"), pick(random, "a", "b"), "c"}[:1+random.IntN(3)]
	field, last := path(t, strings.Join(names, ".")), names[len(names)-1]
	text := []byte(randomJSON(random, 2))
	switch random.IntN(4) {
	case 0:
		for _, v := range e.Root().Find(nil, field) {
			v.Remove()
		}
		delete(parentIn(model, names, false), last)
	case 1:
		parent := parentIn(model, names, true)
		set := e.Set
		if scalar := parse(t, string(text)).Root().Scalar(); scalar != nil && random.IntN(2) == 0 {
			set = func(field Path, _ []byte) error { return e.Root().PutScalar(field, scalar, true) }
		}
		if err := set(field, text); (err == nil) != (parent != nil) {
			t.Fatalf("setting %s in %s: %v", field, e.AppendJSON(nil), err)
		} else if err == nil {
			parent[last] = standardModel(t, text)
		}
	case 2:
		if members, ok := standardModel(t, text).(map[string]any); ok {
			object, _ := e.NewValue(text)
			e.Root().Merge(object)
			maps.Copy(model, members)
		}
	case 3:
		if moved := e.Get(field); moved.Kind() != Missing {
			for _, v := range e.Root().Find(nil, field) {
				v.Remove()
			}
			if err := e.Root().Put(Field("b"), moved); err != nil {
				t.Fatal(err)
			}
			parent := parentIn(model, names, false)
			value := parent[last]
			delete(parent, last)
			model["b"] = value
		}
	}
}

func TestEditsAgreeWithAMapAndCanBeUndone(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		text := `{"a":` + randomJSON(random, 3) + `,"b":` + randomJSON(random, 3) + pick(random, `}`, `,"a":{"a":1}}`)
		e, model := parse(t, text), standardModel(t, []byte(text)).(map[string]any)
		var mark Mark
		var marked []byte
		for i, markAt := 0, random.IntN(6); i < 6; i++ {
			if i == markAt {
				mark, marked = e.Mark(), e.AppendJSON(nil)
			}
			randomEdit(t, random, e, model)
			out := e.AppendJSON(nil)
			if !reflect.DeepEqual(standardModel(t, out), model) || !reflect.DeepEqual(modelOf(e.Root()), model) || bytes.ContainsRune(out, '\n') {
				t.Fatalf("%s became %s, want %v", text, out, model)
			}
		}
		if e.Undo(mark); !bytes.Equal(e.AppendJSON(nil), marked) || string(e.Record()) != text {
			t.Fatalf("%s was undone to %s, want %s", text, e.AppendJSON(nil), marked)
		}
	}
}

func TestPaths(t *testing.T) {
	e := parse(t, `{"a":[{"b":1},{"b":2}],"odd.name":{"":3},"cs(Host) x":4}`)
	for text, want := range map[string]string{
		`a[0].b`: "1", `a[-1].b`: "2", `a[*].b`: "12", `a[2].b`: "", `a.b`: "", `["odd.name"][""]`: "3", `cs(Host) x`: "4",
	} {
		var got []byte
		for _, v := range e.Root().Find(nil, path(t, text)) {
			got = v.AppendText(got)
		}
		if string(got) != want || path(t, text).String() != text {
			t.Errorf("%s, read as %s, finds %q; want %q", text, path(t, text), got, want)
		}
	}
	for _, text := range []string{``, `.a`, `a.`, `a..b`, `a[`, `a]`, `a[x]`, `a[0]b`, `["a"`, `['a']`} {
		if p, err := ParsePath(text); err == nil {
			t.Errorf("%s was read as %s", text, p)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add(`a[0].b[*]["c.\"d"]`)
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := ParsePath(text); err == nil && !path(t, p.String()).Equal(p) {
			t.Fatalf("%q is printed as %q", text, p)
		}
	})
}
