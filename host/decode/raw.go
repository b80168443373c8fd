package decode

import (
	"bytes"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/event"
)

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
