package job

import (
	"errors"
	"fmt"
	"slices"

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
