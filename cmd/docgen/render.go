package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/sdk/option"
)

func table(s schema) string {
	return "| Option | Value | Default | Meaning |\n|---|---|---|---|\n" + rows("", s)
}

// rows has a line for each option under s, and for those under each of them.
func rows(prefix string, s schema) string {
	var text strings.Builder
	holder := s.holder()
	for _, o := range s.options() {
		preset := literal(o.Value.Default)
		if slices.Contains(holder.Required, o.Key) {
			preset = "required"
		}
		meaning := []string{o.Value.Description}
		for _, other := range holder.Properties {
			if other.Value.AliasOf == o.Key {
				meaning = append(meaning, fmt.Sprintf("Also spelt `%s`.", other.Key))
			}
		}
		cells := []string{"`" + prefix + o.Key + "`", valueOf(o.Value), preset, strings.TrimSpace(strings.Join(meaning, " "))}
		for _, cell := range cells {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n" + rows(prefix+o.Key+".", o.Value))
	}
	return text.String()
}

// literal shows a JSON value as a job would write it.
func literal(value option.JSON) string {
	var text string
	switch {
	case value == nil:
		return ""
	case json.Unmarshal(value, &text) != nil || text == "" || text != strings.TrimSpace(text):
		text = string(value)
	}
	return "`" + text + "`"
}

// valueOf says what may be written for s.
func valueOf(s schema) string {
	forms := s.forms()
	var words []string
	switch {
	case len(forms) == 2 && forms[1].Items != nil && valueOf(forms[0]) == valueOf(*forms[1].Items):
		return valueOf(forms[0]) + ", or a list"
	case s.Items != nil:
		return "list of " + valueOf(*s.Items)
	case s.isChoice():
		for _, o := range s.options() {
			words = append(words, "`"+o.Key+"`")
		}
		return strings.Join(words, ", ")
	case s.Enum != nil:
		for _, choice := range s.Enum {
			words = append(words, literal(choice))
		}
		return strings.Join(words, ", ")
	case forms != nil:
		for _, form := range forms {
			words = append(words, valueOf(form))
		}
		return strings.Join(slices.Compact(words), " or ")
	}
	var element schema
	if json.Unmarshal(s.AdditionalProperties, &element) == nil {
		return "map of " + valueOf(element)
	}
	return cmp.Or(formatWords[s.Format], typeWords(s.Type)) + bounds(s)
}

var formatWords = map[string]string{
	option.FormatSecret:   "secret",
	option.FormatFile:     "file",
	option.FormatPath:     "path",
	option.FormatDuration: "duration",
	option.FormatSize:     "size",
	option.FormatTime:     "time",
	option.FormatText:     "template",
}

func typeWords(types option.JSON) string {
	spoken := strings.NewReplacer(`"`, "", "[", "", "]", "", ",", " or ", "string", "text", "object", "map", "array", "list")
	return cmp.Or(spoken.Replace(string(types)), "any")
}

func bounds(s schema) string {
	switch {
	case s.Minimum != nil && s.Maximum != nil:
		return ", " + option.FormatBound(s.Format, *s.Minimum) + " to " + option.FormatBound(s.Format, *s.Maximum)
	case s.Minimum != nil:
		return ", at least " + option.FormatBound(s.Format, *s.Minimum)
	case s.Maximum != nil:
		return ", at most " + option.FormatBound(s.Format, *s.Maximum)
	}
	return ""
}
