package decode

import (
	"bytes"
	"unicode/utf8"
)

// readPayload cuts what the preprocessors have left into records.
func (o *object) readPayload(in *input, name string) error {
	magic, err := in.peek(magicSize)
	if err != nil {
		return err
	}
	if f := formatByMagic(name, magic); f != "" {
		return unreadable(f)
	}
	charset, markSize := o.charset.forText(magic)
	if _, err := in.buffered.Discard(markSize); err != nil {
		return err
	}
	w := o.openWindow(charset.toUTF8(in))
	defer o.closeWindow(w)
	w.invalidText, w.transcoded = charset.invalidText(), !charset.isUTF8()

	head := w.ahead(readSize)
	mode := o.chooseMode(name, head)
	o.explainPayload(charset, mode)
	if err := o.checkText(name, head, mode); err != nil {
		o.out.fail(err)
	}
	switch {
	case o.out.err != nil, len(head) == 0:
	case o.options.IgnoreLinebreaks && o.eventsPath == nil:
		readWhole(w, mode)
	case mode == PayloadJSON:
		j := jsonReader{window: w, decoder: o.Decoder}
		j.readAll()
	case mode == PayloadCSV:
		o.readCSV(w, payloadEnding(name))
	default:
		readLines(w)
	}
	return o.out.err
}

// chooseMode resolves payload-mode: auto for the payload that starts with head.
func (d *Decoder) chooseMode(name string, head []byte) PayloadMode {
	switch ending := payloadEnding(name); {
	case d.options.PayloadMode != PayloadAuto:
		return d.options.PayloadMode
	case d.eventsPath != nil:
		return PayloadJSON
	case ending == ".csv" || ending == ".tsv":
		return PayloadCSV
	case opensWithObject(head) || mostLinesOpenObjects(head):
		return PayloadJSON
	case (ending == ".json" || ending == ".jsonl" || ending == ".ndjson") && bytes.Contains(head, []byte("\n{")):
		return PayloadJSON // It is short, and starts with damage. As text it would slip past the actions.
	default:
		return PayloadRaw
	}
}

// opensWithObject looks no further than the first key, so that a broken first
// value cannot make JSON pass as text.
func opensWithObject(head []byte) bool {
	var opening []byte
	for _, c := range head {
		if !isSpace(c) {
			if opening = append(opening, c); len(opening) == 3 {
				break
			}
		}
	}
	switch string(opening) {
	case `[{"`, `[{}`, `[]`, `[][`, `[]{`:
		return true
	}
	return bytes.HasPrefix(opening, []byte(`{"`)) || bytes.HasPrefix(opening, []byte(`{}`))
}

func mostLinesOpenObjects(head []byte) bool {
	lead := 0
	for line := range bytes.Lines(head) {
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0:
		case line[0] == '{':
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}

// checkText refuses a payload that would give nothing but garbage. Asking for raw overrides it.
func (d *Decoder) checkText(name string, head []byte, mode PayloadMode) error {
	head = head[:min(len(head), magicSize)]
	opensWithNUL := bytes.IndexByte(head[:min(len(head), 4)], 0) >= 0
	garbled := mode != PayloadJSON && bytes.ContainsRune(head[:max(len(head)-utf8.UTFMax, 0)], utf8.RuneError)
	switch f := formatByEnding(name); {
	case d.options.PayloadMode == PayloadRaw:
	case (opensWithNUL || garbled) && f != "" && !f.readable():
		return unreadable(f)
	case opensWithNUL || garbled && bytes.IndexByte(head, 0) >= 0:
		return broken("the payload has NUL bytes, so it is not text; set encoding if it is UTF-16 without a byte-order mark, or copy it with payload-mode: binary")
	}
	return nil
}
