package job

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/sdk/option"
)

// An object is a JSON object with its members in order, and their values as they were.
type object option.Ordered[option.JSON]

func parseObject(text []byte) (object, error) {
	members, err := option.Decode[option.Ordered[option.JSON]](text)
	return object(members), err
}

func (o object) get(key string) option.JSON {
	value, _ := option.Ordered[option.JSON](o).Get(key)
	return value
}

// with returns a copy of o in which key has the value.
func (o object) with(key string, value []byte) object {
	o = slices.Clone(o)
	if i := slices.IndexFunc(o, func(p option.Pair[option.JSON]) bool { return p.Key == key }); i >= 0 {
		o[i].Value = value
		return o
	}
	return append(o, option.Pair[option.JSON]{Key: key, Value: value})
}

func (o object) json() []byte {
	text, _ := option.Ordered[option.JSON](o).MarshalJSON() // its values are JSON already
	return text
}

// An outline is the schema of a set of options, opened as far as their names.
type outline struct{ keywords, properties object }

func parseOutline(schema []byte) (outline, error) {
	keywords, err := parseObject(schema)
	if err != nil {
		return outline{}, err
	}
	properties, err := parseObject(keywords.get("properties"))
	return outline{keywords, properties}, err
}

// mustOutline is for the host's own schemas.
func mustOutline(schema []byte) outline {
	o, err := parseOutline(schema)
	if err != nil {
		panic(err)
	}
	return o
}

// pluginOutline checks a plugin's schema against the host's options.
func pluginOutline(schema []byte, hostNames []string) (outline, error) {
	o, err := parseOutline(schema)
	if err != nil {
		return o, errors.New("the schema of its options is not a JSON Schema")
	}
	for _, name := range o.names() {
		if slices.Contains(hostNames, name) {
			return o, fmt.Errorf("it declares the option %q, which belongs to the host", name)
		}
	}
	// JSON Schema lets unknown names pass by default, and a misspelt option must not.
	if o.keywords.get("properties") != nil && o.keywords.get("additionalProperties") == nil {
		o.keywords = o.keywords.with("additionalProperties", []byte("false"))
	}
	return o, nil
}

func (o outline) names() []string {
	var names []string
	for _, property := range o.properties {
		names = append(names, property.Key)
	}
	return names
}

func (o outline) json() []byte { return o.keywords.with("properties", o.properties.json()).json() }

// Schema returns the JSON Schema of a job, with the options of every plugin. Its
// $defs has "input.NAME" and "output.NAME" for each, with the host's options as
// references into "host.input" and "host.output".
func Schema(ctx context.Context, plugins Plugins) ([]byte, error) {
	inputs, err := roleDefinitions(ctx, plugins, inputRole)
	if err != nil {
		return nil, err
	}
	outputs, err := roleDefinitions(ctx, plugins, outputRole)
	if err != nil {
		return nil, err
	}

	top := mustOutline(option.Schema[Options]())
	for _, addition := range []struct{ key, keyword, value string }{
		{nameKey, "pattern", fmt.Sprintf(`"^[A-Za-z0-9_-]{1,%d}$"`, maxNameLength)},
		{contextKey, "type", `"object"`},
		{inputKey, "$ref", `"#/$defs/input"`},
		{actionsKey, "type", `["array","null"]`},
		{actionsKey, "items", string(option.Schema[action.Options]())},
		{outputKey, "anyOf", `[{"$ref":"#/$defs/output"},{"type":"array","minItems":1,"items":{"$ref":"#/$defs/output"}}]`},
		{deadLetterKey, "$ref", `"#/$defs/output"`},
	} {
		property := mustOutline(top.properties.get(addition.key)).keywords
		top.properties = top.properties.with(addition.key, property.with(addition.keyword, []byte(addition.value)).json())
	}
	top.keywords = slices.Concat(
		object{}.with("$schema", []byte(`"https://json-schema.org/draft/2020-12/schema"`)).with("title", []byte(`"Bucketline job"`)),
		top.keywords.with("$defs", slices.Concat(inputs, outputs).json()))

	var indented bytes.Buffer
	err = json.Indent(&indented, append(top.json(), '\n'), "", "  ")
	return indented.Bytes(), err
}

// roleDefinitions describes a section: the host's options, each plugin's, and the choice among them.
func roleDefinitions(ctx context.Context, plugins Plugins, r role) (object, error) {
	host := r.hostOptions()
	definitions := object{}.with("host."+string(r), host.json())
	hostOption := func(name string) []byte { return reference("host." + string(r) + "/properties/" + name) }
	var choices object
	var forms []json.RawMessage
	for _, name := range plugins.Names() {
		description, err := plugins.Describe(ctx, name)
		if err != nil {
			return nil, err
		}
		schema, ok := r.schemaIn(description)
		if !ok {
			continue
		}
		all, err := pluginOutline(schema, host.names())
		if err != nil {
			return nil, fmt.Errorf("the plugin %s cannot be used: %w", name, err)
		}
		id := string(r) + "." + name
		// The plugin's references start at its own root, which moves here.
		all = mustOutline(bytes.ReplaceAll(all.json(), []byte(`"$ref":"#`), []byte(`"$ref":"#/$defs/`+id)))
		all.keywords = slices.DeleteFunc(all.keywords, func(p option.Pair[option.JSON]) bool { return p.Key == "$schema" || p.Key == "$id" })
		all.keywords = all.keywords.with("description", appendQuoted(nil, description.Summary))
		for _, name := range host.names() {
			all.properties = all.properties.with(name, hostOption(name))
		}
		if all.keywords.get("required") == nil {
			all.keywords = all.keywords.with("type", []byte(`["object","null"]`))
			forms = append(forms, fmt.Appendf(nil, `{"const":%s}`, appendQuoted(nil, name)))
		}
		definitions = definitions.with(id, all.json())
		choices = choices.with(name, reference(id))
	}

	count := `"minProperties":1,"maxProperties":1`
	if r == outputRole {
		choices = choices.with(conditionKey, hostOption(conditionKey))
		count = `"if":{"required":["condition"]},"then":{"minProperties":2,"maxProperties":2},"else":{` + count + `}`
	}
	forms = append(forms, fmt.Appendf(nil, `{"type":"object","properties":%s,"additionalProperties":false,%s}`, choices.json(), count))
	choice, err := json.Marshal(map[string][]json.RawMessage{"anyOf": forms})
	return definitions.with(string(r), choice), err
}

func reference(definition string) []byte {
	return object{}.with("$ref", appendQuoted(nil, "#/$defs/"+definition)).json()
}
