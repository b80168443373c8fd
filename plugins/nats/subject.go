package nats

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bucketline/bucketline/sdk/option"
)

// maxSubjectBytes leaves room in the protocol line, over whose 4,096 bytes a server hangs up.
const maxSubjectBytes = 3072

// A subject makes each event's subject.
type subject struct {
	text option.Text
	// pattern matches all of them: each token with a placeholder is a wildcard.
	pattern string
}

func newSubject(text option.Text) (subject, error) {
	const hole = "\x00"
	sample := text.Fill(slices.Repeat([]string{hole}, len(text.Placeholders())))
	tokens := strings.Split(sample, ".")
	for i, token := range tokens {
		switch {
		case token == "" || strings.ContainsFunc(token, unicode.IsSpace) || len(sample) > maxSubjectBytes:
			return subject{}, option.Errorf("subject", "a subject is up to %d bytes of words with one dot between them, and no spaces", maxSubjectBytes)
		case token == "*" || token == ">":
			return subject{}, option.Errorf("subject", "a message cannot go to the wildcard %s; use a placeholder such as ${app}", token)
		case strings.Contains(token, hole):
			tokens[i] = "*"
		}
	}
	return subject{text, strings.Join(tokens, ".")}, nil
}

// fill gives one event's subject, or the reason to refuse the event.
func (s subject) fill(values []string) (string, error) {
	if slices.ContainsFunc(values, needsEscape) {
		values = slices.Clone(values)
		for i, value := range values {
			values[i] = escape(value)
		}
	}
	filled := s.text.Fill(values)
	switch {
	case filled == "" || filled[0] == '.' || filled[len(filled)-1] == '.' || strings.Contains(filled, ".."):
		return "", errors.New("an empty value leaves a gap in the subject")
	case len(filled) > maxSubjectBytes:
		return "", fmt.Errorf("the subject has %d bytes, over the limit of %d", len(filled), maxSubjectBytes)
	}
	return filled, nil
}

// special reports what could add a token, a wildcard or a protocol line, or start
// one of the server's own subjects, such as $JS.
func special(r rune) bool {
	return r == '.' || r == '*' || r == '>' || r == '$' || r == '%' || r == utf8.RuneError || unicode.IsSpace(r) || unicode.IsControl(r)
}

func needsEscape(value string) bool { return strings.ContainsFunc(value, special) }

// escape writes special characters as in a URL, so that different values stay different.
func escape(value string) string {
	var escaped []byte
	for len(value) > 0 {
		r, size := utf8.DecodeRuneInString(value)
		for _, b := range []byte(value[:size]) {
			if special(r) {
				escaped = fmt.Appendf(escaped, "%%%02X", b)
			} else {
				escaped = append(escaped, b)
			}
		}
		value = value[size:]
	}
	return string(escaped)
}
