package job

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/sdk/option"
)

// Schema returns the JSON Schema of a job, with the options of every plugin. Its
// $defs has "input.NAME" and "output.NAME" for each, with the host's options as
// references into "host.input" and "host.output".
func Schema(ctx context.Context, plugins Plugins) ([]byte, error) {
	inputs, err := roleDefinitions[inputOptions](ctx, plugins, inputRole)
	if err != nil {
		return nil, err
	}
	outputs, err := roleDefinitions[outputOptions](ctx, plugins, outputRole)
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
func roleDefinitions[Host any](ctx context.Context, plugins Plugins, r role) (object, error) {
	host := mustOutline(option.Schema[Host]())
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
