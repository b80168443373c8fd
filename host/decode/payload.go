package decode

import (
	"bytes"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/event"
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

// readLines makes an event of each line that is not blank.
func readLines(w *window) {
	if head := w.ahead(readSize); bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head[:len(head)-1], '\r') >= 0 {
		w.newline = '\r'
	}
	for w.setMark(); w.peek() != endOfText; w.setMark() {
		at := event.Position{Line: w.line}
		w.passLine()
		switch line, fits := w.heldLines(); {
		case !fits:
			w.out.rejectOversized(at)
		case !isBlank(line):
			w.addRaw(at, line)
		}
	}
}

func (w *window) addRaw(at event.Position, text []byte) {
	if !utf8.Valid(text) {
		w.out.reject(at, w.invalidText, text)
		return
	}
	json := event.AppendString(append(w.out.batch().Text, `{"_raw":`...), text)
	w.out.extend(at, append(json, '}'))
}

// readWhole makes one event of the whole payload.
func readWhole(w *window, mode PayloadMode) {
	for w.peek() != endOfText {
		w.pos = len(w.buf)
	}
	at, text := event.Position{Line: 1}, w.held()
	switch {
	case w.dropped || len(text) > w.out.maxSize:
		w.out.rejectOversized(at)
	case mode != PayloadJSON:
		w.addRaw(at, text)
	case holdsMoreThanOneValue(text):
		w.out.reject(at, "ignore-linebreaks makes the object one event, but more follows its first JSON value; payload-mode: raw keeps it as text", text)
	case len(bytes.TrimSpace(text)) > 0:
		w.addJSON(at, bytes.TrimSpace(text))
	}
}

func (w *window) addJSON(at event.Position, text []byte) {
	if w.transcoded && !utf8.Valid(text) { // the next stage would blame UTF-8
		w.out.reject(at, w.invalidText, text)
		return
	}
	w.out.add(at, text)
}

func holdsMoreThanOneValue(text []byte) bool {
	j := jsonReader{window: &window{buf: text, ended: true}}
	j.skipSpace()
	return j.skipValue() && j.skipSpace() != endOfText
}
