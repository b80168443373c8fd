package option

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A walk takes a value through its schema. Validators only say yes or no; this
// also converts scalars, and words each fault for the person who wrote the job.
type walk struct {
	root    *jsonschema.Schema
	rewrite Rewrite
	faults  []error
}

// conform returns v as s wants it, less the parts that are at fault.
func conform(s *jsonschema.Schema, v value, rewrite Rewrite) (value, error) {
	w := walk{root: s, rewrite: rewrite}
	if v.kind == kindNull && w.allows(s, kindMap) && !w.allows(s, kindNull) {
		v.kind = kindMap
	}
	v, _ = w.value(s, v, nil)
	return v, join(w.faults)
}

func (w *walk) fail(path []string, e Error) (value, bool) {
	e.Path = slices.Clone(path)
	w.faults = append(w.faults, &e)
	return value{kind: kindNull}, false
}

// forms lists the plain schemas that s offers, through references and alternatives.
func (w *walk) forms(s *jsonschema.Schema) []*jsonschema.Schema {
	var forms []*jsonschema.Schema
	seen := map[*jsonschema.Schema]bool{}
	var visit func(*jsonschema.Schema)
	visit = func(s *jsonschema.Schema) {
		switch {
		case s == nil:
			forms = append(forms, &jsonschema.Schema{})
		case seen[s]:
		case s.Ref != "":
			seen[s] = true
			visit(w.definition(s.Ref))
		case s.Type == "" && s.Types == nil && len(s.AnyOf)+len(s.OneOf) > 0:
			for _, alternative := range slices.Concat(s.AnyOf, s.OneOf) {
				visit(alternative)
			}
		case s.Type == "" && s.Properties == nil && len(s.AllOf) == 1:
			visit(s.AllOf[0])
		default:
			forms = append(forms, s)
		}
	}
	visit(s)
	return forms
}

func (w *walk) definition(ref string) *jsonschema.Schema {
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		return w.root.Defs[name]
	}
	if ref == "#" {
		return w.root
	}
	return w.root.Definitions[strings.TrimPrefix(ref, "#/definitions/")]
}

func kindsOf(s *jsonschema.Schema) []kind {
	if s.Type != "" {
		return []kind{kind(s.Type)}
	}
	var kinds []kind
	for _, name := range s.Types {
		kinds = append(kinds, kind(name))
	}
	return kinds
}

func takes(form *jsonschema.Schema, k kind) bool {
	kinds := kindsOf(form)
	return kinds == nil || slices.Contains(kinds, k)
}

func (w *walk) allows(s *jsonschema.Schema, k kind) bool {
	return slices.ContainsFunc(w.forms(s), func(form *jsonschema.Schema) bool { return takes(form, k) })
}

func (w *walk) value(s *jsonschema.Schema, v value, path []string) (value, bool) {
	forms := w.forms(s)
	fitting := slices.DeleteFunc(slices.Clone(forms), func(form *jsonschema.Schema) bool { return !takes(form, v.kind) })
	listed := func(form *jsonschema.Schema) bool { return form.Enum == nil || slices.Contains(form.Enum, any(v.text)) }
	if i := slices.IndexFunc(forms, isChoice); i >= 0 && v.kind == kindString && !slices.ContainsFunc(fitting, listed) {
		return w.fail(path, notBare(v.text, forms[i]))
	}
	if i := slices.IndexFunc(forms, func(form *jsonschema.Schema) bool { return takes(form, kindInteger) }); i >= 0 && v.kind == kindNumber && len(fitting) == 0 {
		if whole, ok := convert(v, kindInteger); ok {
			return w.form(forms[i], whole, path)
		}
	}
	if len(fitting) > 1 {
		return w.firstFit(fitting, v, path)
	}
	if len(fitting) == 1 {
		return w.form(fitting[0], v, path)
	}
	return w.converted(forms, v, path)
}

// converted takes v through the first of the forms that it can be converted for.
func (w *walk) converted(forms []*jsonschema.Schema, v value, path []string) (value, bool) {
	var wanted []string
	for _, form := range forms {
		for _, k := range kindsOf(form) {
			if converted, ok := convert(v, k); ok {
				return w.form(form, converted, path)
			}
			if k != kindNull && !slices.Contains(wanted, k.spoken()) {
				wanted = append(wanted, k.spoken())
			}
		}
	}
	if len(forms) == 1 && measured(forms[0].Format) {
		return w.form(forms[0], v, path)
	}
	return w.fail(path, Error{Message: fmt.Sprintf("expected %s, not %s", alternatives(wanted), v.spoken())})
}

// firstFit takes v through the first of the forms that finds no fault in it, or
// else through the first.
func (w *walk) firstFit(forms []*jsonschema.Schema, v value, path []string) (value, bool) {
	for _, form := range forms {
		trial := walk{root: w.root}
		if trial.form(form, v, path); trial.faults == nil {
			return w.form(form, v, path)
		}
	}
	return w.form(forms[0], v, path)
}

func (w *walk) form(s *jsonschema.Schema, v value, path []string) (value, bool) {
	switch {
	case v.scalar() || measured(s.Format):
		return w.scalar(s, v, path)
	case v.kind == kindMap && isChoice(s):
		return w.choice(s, v, path)
	case v.kind == kindMap:
		return w.members(s, v, path)
	case v.kind == kindList && s.PrefixItems == nil:
		items := make([]value, len(v.items))
		for i, item := range v.items {
			items[i], _ = w.value(s.Items, item, append(path, strconv.Itoa(i)))
		}
		v.items = items
	}
	return v, true
}

func (w *walk) members(s *jsonschema.Schema, v value, path []string) (value, bool) {
	kept := value{kind: kindMap}
	given := map[string]string{} // from an option's name to its spelling here
	var hints []string
	for _, member := range v.members {
		path := append(path, member.Key)
		property, declared := s.Properties[member.Key]
		if !declared && s.PatternProperties == nil {
			property = s.AdditionalProperties
		}
		if property != nil && property.Not != nil && !declared {
			hint := Suggest(member.Key, namesOf(s))
			hints = append(hints, hint)
			w.fail(path, Error{Message: fmt.Sprintf("unknown option %q", member.Key), Hint: hint, Unknown: true})
			continue
		}
		if declared && member.Value.kind == kindNull && !w.allows(property, kindNull) {
			continue
		}
		name := member.Key
		if original := aliasOf(property); original != "" {
			name = original
		}
		if other, twice := given[name]; twice {
			w.fail(path, Error{Message: fmt.Sprintf("is another spelling of %q; give only one", other)})
			continue
		}
		given[name] = member.Key
		if conformed, ok := w.value(property, member.Value, path); ok {
			if slices.Contains(s.Required, name) {
				member.Key = name
			}
			kept.members = append(kept.members, Pair[value]{member.Key, conformed})
		}
	}
	for _, name := range s.Required {
		// An option that is misspelt has been reported already.
		if _, ok := given[name]; !ok && !slices.Contains(hints, Suggest(name, []string{name})) {
			w.fail(path, Error{Message: fmt.Sprintf("the option %q is required", name)})
		}
	}
	return kept, true
}

func aliasOf(property *jsonschema.Schema) string {
	if property == nil {
		return ""
	}
	name, _ := property.Extra[AliasKeyword].(string)
	return name
}

func namesOf(s *jsonschema.Schema) []string { return slices.Sorted(maps.Keys(s.Properties)) }

func isChoice(s *jsonschema.Schema) bool {
	return s.MaxProperties != nil && *s.MaxProperties == 1 && s.MinProperties != nil && *s.MinProperties == 1 && len(s.Properties) > 0
}

func (w *walk) choice(s *jsonschema.Schema, v value, path []string) (value, bool) {
	if len(v.members) == 0 {
		return w.fail(path, Error{Message: "expected one of " + alternatives(namesOf(s))})
	}
	chosen := v.members[0]
	if len(v.members) > 1 {
		extra := v.members[1].Key
		hint := "if it is an option of " + chosen.Key + ", indent it further"
		if s.Properties[extra] != nil {
			hint = "give only one, or make each an item of a list"
		}
		return w.fail(append(path, extra), Error{Message: fmt.Sprintf("cannot stand beside %q", chosen.Key), Hint: hint})
	}
	property := s.Properties[chosen.Key]
	if property == nil {
		return w.fail(append(path, chosen.Key), notAmong(chosen.Key, namesOf(s)))
	}
	if chosen.Value.kind == kindNull && w.allows(property, kindMap) {
		chosen.Value.kind = kindMap
	}
	conformed, ok := w.value(property, chosen.Value, append(path, chosen.Key))
	return value{kind: kindMap, members: Ordered[value]{{chosen.Key, conformed}}}, ok
}

// notBare says why a choice cannot be written as this name alone.
func notBare(name string, choice *jsonschema.Schema) Error {
	if choice.Properties[name] == nil {
		return notAmong(name, namesOf(choice))
	}
	return Error{Message: fmt.Sprintf("%q cannot stand alone", name), Hint: fmt.Sprintf("write {%s: ...}", name)}
}

func notAmong(word string, choices []string) Error {
	if hint := Suggest(word, choices); hint != "" {
		return Error{Message: fmt.Sprintf("there is no %q", word), Hint: hint}
	}
	return Error{Message: fmt.Sprintf("expected %s, not %q", alternatives(choices), word)}
}
