package decode

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// pathToArray gives a field's steps. Records[*] means the same as Records.
func pathToArray(field event.Path) ([]event.Step, error) {
	steps := field.Steps()
	if slices.ContainsFunc(steps, func(s event.Step) bool { return s.Index < 0 }) {
		return nil, option.Errorf("events-field", "the array is read as it streams, so an index cannot count from the end")
	}
	if last := len(steps) - 1; last > 0 && steps[last].Kind == event.EveryElement {
		return steps[:last], nil
	}
	return steps, nil
}

// unwrap makes events of the array at path in the value that starts here, or rejects the value.
func (j *jsonReader) unwrap(path []event.Step) outcome {
	j.setMark()
	at := j.outerPosition()
	result := j.descend(path)
	if result == fieldMissing || result == fieldNotArray {
		j.rejectWithoutEvents(at, result)
		j.setMark()
		return valueRead
	}
	return result
}

func (j *jsonReader) rejectWithoutEvents(at event.Position, why outcome) {
	field := j.decoder.options.EventsField.String()
	reason := "the value has no field " + field + ", which events-field names; leave objects of this kind out with exclude-regex"
	if why == fieldNotArray {
		reason = "the field " + field + ", which events-field names, is not an array"
	}
	j.count++
	j.out.reject(at, reason, trimLineEnd(j.held()))
}

// descend moves past the value that starts here, and reads the array at path on the way.
func (j *jsonReader) descend(path []event.Step) outcome {
	switch c := j.skipSpace(); {
	case len(path) == 0 && c == '[':
		return j.readElements()
	case len(path) == 0:
		return j.skipAs(fieldNotArray)
	case c == '{' && path[0].Kind == event.ByName:
		return j.eachItem('}', fieldMissing, func(int) outcome { return j.descendMember(path) })
	case c == '[' && path[0].Kind == event.EveryElement:
		return j.eachItem(']', valueRead, func(int) outcome { return j.unwrap(path[1:]) })
	case c == '[' && path[0].Kind == event.ByIndex:
		return j.eachItem(']', fieldMissing, func(index int) outcome {
			if index == path[0].Index {
				return j.descend(path[1:])
			}
			return j.skipAs(fieldMissing)
		})
	default:
		return j.skipAs(fieldMissing)
	}
}

func (j *jsonReader) descendMember(path []event.Step) outcome {
	wanted := j.atKey(path[0].Name)
	if j.peek() != '"' || !j.skipString() || j.skipSpace() != ':' {
		return valueBroken
	}
	j.pos++
	if wanted {
		return j.descend(path[1:])
	}
	j.skipSpace()
	return j.skipAs(fieldMissing)
}

// atKey reports whether the string that starts here is name, however it is escaped.
func (j *jsonReader) atKey(name string) bool {
	text := j.ahead(len(`\u0000`)*len(name) + len(`""`))
	key, _, closed := bytes.Cut(text[min(1, len(text)):], []byte(`"`))
	if bytes.IndexByte(key, '\\') < 0 {
		return closed && string(key) == name
	}
	var unescaped string
	return json.NewDecoder(bytes.NewReader(text)).Decode(&unescaped) == nil && unescaped == name
}

func (j *jsonReader) skipAs(result outcome) outcome {
	if !j.skipValue() {
		return valueBroken
	}
	return result
}

// eachItem calls read at each member or element of the value that starts here. Its outcome
// is valueRead if any item's is, and otherwise result if no item has more to say.
func (j *jsonReader) eachItem(closer int, result outcome, read func(index int) outcome) outcome {
	j.pos++
	for index := 0; j.skipSpace() != closer; index++ {
		if index > 0 {
			if j.peek() != ',' {
				return valueBroken
			}
			j.pos++
			j.skipSpace()
		}
		switch item := read(index); {
		case item == valueBroken || item == valueAbandoned:
			return item
		case item != fieldMissing && result != valueRead:
			result = item
		}
	}
	j.pos++
	return result
}
