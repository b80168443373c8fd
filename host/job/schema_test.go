package job_test

import (
	"bytes"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/bucketline/bucketline/host/job"
)

// An editor's validator, given the schema, must agree with Load.
func TestSchemaAgreesWithLoad(t *testing.T) {
	text, err := job.Schema(t.Context(), plugins)
	if err != nil {
		t.Fatal(err)
	}
	parse := func(text []byte) any {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("job.json", parse(text)); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("job.json")
	if err != nil {
		t.Fatal(err)
	}

	const head = "name: a\ninput: {s3: {bucket-name: b, object-names: [x], retry: {timeout: 5}}}\n"
	for text, valid := range map[string]bool{
		head + "output: print":    true,
		head + "output: {print:}": true,
		head + "output: [print, {condition: a, s3: {bucket-name: c, preprocessors: [gzip]}}]": true,
		head + "output: print\nactions: [{remove: {fields: [a]}}]":                            true,
		head + "output: print\nactions: [{remove: {feilds: [a]}}]":                            false,
		head + "output: s3":                                    false,
		head + "output: {condition: a}":                        false,
		head + "output: {print: {}, s3: {bucket-name: c}}":     false,
		head + "output: {print: {object-names: [x]}}":          false,
		"name: a\noutput: print\ninput: {sftp: {server: a}}":   true,
		"name: a\noutput: print\ninput: {sftp: {server: A}}":   false,
		"name: a.b\noutput: print\ninput: {sftp: {server: a}}": false,
	} {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		_, loadErr := load(text)
		if schemaErr := schema.Validate(parse(asJSON)); (schemaErr == nil) != valid || (loadErr == nil) != valid {
			t.Errorf("%s\nthe schema says %v\nLoad says %v", text, schemaErr, loadErr)
		}
	}
}
