package job

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A redactor holds the texts to hide, longest first, since one may contain another.
type redactor []string

// Spellings gives a secret as it is, and in the ways that messages and URLs escape it, longest first.
func Spellings(secret string) []string {
	var forms redactor
	forms.add(secret)
	return forms
}

func (r *redactor) add(secret string) {
	quoted := strconv.Quote(secret)
	for _, form := range []string{secret, quoted[1 : len(quoted)-1], string(escapeForJSON(secret)), url.QueryEscape(secret), url.PathEscape(secret)} {
		if !slices.Contains(*r, form) {
			*r = append(*r, form)
		}
	}
	slices.SortStableFunc(*r, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func (r redactor) redact(text string) string {
	var pairs []string
	for _, secret := range r {
		if strings.Contains(text, secret) {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
