package main

import (
	"encoding/json"
	"slices"

	"github.com/bucketline/bucketline/sdk/option"
)

// A schema is what a table shows of a JSON Schema.
type schema struct {
	Type                 option.JSON
	Format               string
	Description          string
	Default              option.JSON
	Enum                 []option.JSON
	Minimum, Maximum     *float64
	Required             []string
	Properties           properties
	AdditionalProperties option.JSON
	MaxProperties        int
	Items                *schema
	AnyOf, OneOf         []schema
	AliasOf              string `json:"x-alias-of"`
}

// properties keeps the order of the struct's fields.
type properties option.Ordered[schema]

func (p *properties) UnmarshalJSON(text []byte) error {
	members, err := option.Decode[option.Ordered[option.JSON]](text)
	if err != nil {
		return err
	}
	*p = make(properties, len(members))
	for i, member := range members {
		(*p)[i].Key = member.Key
		if err := json.Unmarshal(member.Value, &(*p)[i].Value); err != nil {
			return err
		}
	}
	return nil
}

func (s schema) forms() []schema { return slices.Concat(s.AnyOf, s.OneOf) }

// holder returns the schema that has the options under s, through lists and alternatives.
func (s schema) holder() schema {
	if s.Items != nil {
		return s.Items.holder()
	}
	for _, form := range s.forms() {
		if holder := form.holder(); holder.Properties != nil {
			return holder
		}
	}
	return s
}

func (s schema) isChoice() bool { return s.holder().MaxProperties == 1 }

// options lists the options under s, without their other spellings.
func (s schema) options() properties {
	return slices.DeleteFunc(slices.Clone(s.holder().Properties), func(p option.Pair[schema]) bool { return p.Value.AliasOf != "" })
}
