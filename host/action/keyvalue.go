package action

import (
	"bytes"
	"errors"
	"strings"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// KeyValue parses pairs such as a=1 b="two words".
type KeyValue struct {
	Delimiter         string `json:"delimiter" default:" " doc:"The text between pairs."`
	KeyValueDelimiter string `json:"key-value-delimiter" default:"=" doc:"The text between a key and its value."`
	Consuming
	Common
}

var (
	errNoPairs       = errors.New("the text holds no key with a value")
	errUnclosedQuote = errors.New("a quoted value is never closed")
)

type pairSyntax struct{ between, within []byte }

func (k *KeyValue) compile() (action, error) {
	switch {
	case k.Delimiter == "":
		return nil, option.Errorf("delimiter", "cannot be empty")
	case k.KeyValueDelimiter == "":
		return nil, option.Errorf("key-value-delimiter", "cannot be empty")
	case strings.HasPrefix(k.KeyValueDelimiter, k.Delimiter):
		return nil, option.Errorf("key-value-delimiter", "cannot start with the delimiter between pairs")
	}
	syntax := &pairSyntax{[]byte(k.Delimiter), []byte(k.KeyValueDelimiter)}
	return k.parser(k.Remove, syntax.toJSON)
}

func (p *pairSyntax) toJSON(text []byte, w *workspace) ([]byte, error) {
	out, pairs := object(w.json[:0]), 0
	for len(text) > 0 {
		end, paired := p.keyEnd(text)
		key := bytes.TrimSpace(text[:end])
		if text = text[end:]; !paired {
			// A word on its own is a flag, as in logfmt.
			if len(key) > 0 {
				out = append(out.named(key), "true"...)
			}
			text = bytes.TrimPrefix(text, p.between)
			continue
		}
		value, rest, err := p.cutValue(text[len(p.within):], w)
		if err != nil {
			return nil, err
		}
		out, text, pairs = event.AppendString(out.named(key), value), rest, pairs+1
	}
	if w.json = out.close(); pairs == 0 {
		return nil, errNoPairs
	}
	return w.json, nil
}

// keyEnd finds the first delimiter, and says whether a value follows it.
func (p *pairSyntax) keyEnd(text []byte) (end int, paired bool) {
	between, within := p.between[0], p.within[0]
	for i, c := range text {
		switch {
		case c == between && bytes.HasPrefix(text[i:], p.between):
			return i, false
		case c == within && bytes.HasPrefix(text[i:], p.within):
			return i, true
		}
	}
	return len(text), false
}

func (p *pairSyntax) cutValue(text []byte, w *workspace) (value, rest []byte, err error) {
	for len(text) > 0 && text[0] == ' ' && !bytes.HasPrefix(text, p.between) {
		text = text[1:]
	}
	if len(text) == 0 || text[0] != '"' {
		value, rest, _ = bytes.Cut(text, p.between)
		return bytes.TrimSpace(value), rest, nil
	}
	// Only a quote and a backslash are escaped, so that "C:\new" stays as it is.
	w.text = w.text[:0]
	from := 1
	for i := from; i < len(text); i++ {
		switch {
		case text[i] == '"':
			w.text = append(w.text, text[from:i]...)
			return w.text, text[i+1:], nil
		case text[i] == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\'):
			w.text = append(w.text, text[from:i]...)
			i++
			from = i
		}
	}
	return nil, nil, errUnclosedQuote
}
