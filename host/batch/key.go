package batch

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bucketline/bucketline/host/event"
)

const (
	maxKeySize = 1024
	// numberSize is the room that a draft keeps for a batch or schema number.
	numberSize = 19
)

var (
	errControl = errors.New("an object's key cannot hold control characters")
	errUTF8    = errors.New("an object's key must be valid UTF-8")
	errClimbs  = errors.New(`an object's key cannot have a "." or ".." segment`)
	errEmpty   = errors.New("the object's key is empty")
	errFolder  = errors.New(`an object's key cannot end in "/"`)
	errTooLong = errors.New("an object's key cannot be longer than 1,024 bytes")
)

type partitionUnit struct {
	name   string
	digits int
	// steady is a number of seconds at whose multiples alone the unit changes.
	steady int64
}

var partitionUnits = [...]partitionUnit{{"year", 4, 86400}, {"month", 2, 86400}, {"day", 2, 86400}, {"hour", 2, 3600}, {"minute", 2, 60}}

// appendDraft appends the event's draft key to the empty draft. The caller checks
// it with checkDraft.
func (k *keyTemplate) appendDraft(draft []byte, e *event.Event, vars *event.Vars) ([]byte, error) {
	for i := range k.parts {
		part, start := &k.parts[i], len(draft)
		var err error
		switch part.kind {
		case constantPart:
			draft = append(draft, part.text...)
		case partitionPart:
			draft = appendPartition(draft, vars.Time, part.depth)
		case placeholderPart:
			draft, err = part.template.Append(draft, e, vars)
		case fieldPart:
			draft, err = appendName(draft, e, part.field)
		case sourceEndingPart:
			draft = append(draft, ending(vars.Origin.Key)...)
		}
		if err == nil && part.kind != constantPart && part.kind != partitionPart {
			err = checkText(draft[start:])
		}
		if err != nil {
			return draft, err
		}
		draft = k.join(draft, start)
	}
	return draft, nil
}

// join drops the slashes of draft[start:] that would open the key or double one
// before start. With a GUID the name only picks a folder, so no doubled slash
// stays: some stores refuse them.
func (k *keyTemplate) join(draft []byte, start int) []byte {
	if start == 0 && !k.deletes || start > 0 && draft[start-1] == '/' {
		if rest := bytes.TrimLeft(draft[start:], "/"); start+len(rest) < len(draft) {
			draft = append(draft[:start], rest...)
		}
	}
	if k.unique && bytes.Contains(draft[start:], []byte("//")) {
		draft = slices.CompactFunc(draft, func(a, b byte) bool { return a == '/' && b == '/' })
	}
	return draft
}

func appendName(draft []byte, e *event.Event, field event.Path) ([]byte, error) {
	switch value := e.Get(field); value.Kind() {
	case event.Missing:
		return draft, fmt.Errorf("the field %s, which names the object, is missing", field)
	case event.Null, event.Array, event.Object:
		return draft, fmt.Errorf("the field %s, which names the object, is %s", field, value.Kind())
	default:
		named := value.AppendText(draft)
		if len(named) == len(draft) {
			return draft, fmt.Errorf("the field %s, which names the object, is empty", field)
		}
		return named, nil
	}
}

func appendPartition(draft []byte, t time.Time, depth int) []byte {
	year, month, day := t.Date()
	hour, minute, _ := t.Clock()
	numbers := [...]int{year, int(month), day, hour, minute}
	for i, unit := range partitionUnits[:depth] {
		if i > 0 {
			draft = append(draft, '/')
		}
		draft = append(append(draft, unit.name...), "=0000"[:1+unit.digits]...)
		putDigits(draft[len(draft)-unit.digits:], numbers[i])
	}
	return draft
}

// ending returns a key's extension, with the one before it if it is a compression's.
func ending(key string) string {
	last := path.Ext(key)
	switch last {
	case ".gz", ".zst", ".bz2", ".xz":
		return path.Ext(strings.TrimSuffix(key, last)) + last
	}
	return last
}

func checkText(text []byte) error {
	for i, c := range text {
		if c >= ' ' && c <= '~' {
			continue
		}
		if !utf8.Valid(text[i:]) {
			return errUTF8
		}
		if bytes.ContainsFunc(text[i:], unicode.IsControl) {
			return errControl
		}
		break
	}
	return nil
}

func (k *keyTemplate) checkDraft(draft []byte) error {
	switch {
	case len(draft) == 0:
		return errEmpty
	case draft[len(draft)-1] == '/' && !k.deletes:
		return errFolder
	case len(draft)+k.growth > maxKeySize:
		return errTooLong
	case k.maxSegment > 0 && !k.deletes && len(draft)+k.growth > k.maxSegment && longestSegment(draft) > k.maxSegment:
		return fmt.Errorf("this output takes at most %d bytes between two slashes of a key", k.maxSegment)
	}
	return checkSegments(draft)
}

// widest fills a draft's marks with as many bytes as they can come to.
var widest = strings.NewReplacer(
	guidMark, strings.Repeat("0", guidSize), batchMark, strings.Repeat("0", numberSize), schemaMark, strings.Repeat("0", numberSize))

func longestSegment(draft []byte) (longest int) {
	for segment := range strings.SplitSeq(widest.Replace(string(draft)), "/") {
		longest = max(longest, len(segment))
	}
	return longest
}

// checkSegments takes a backslash for a separator too, as Windows does.
func checkSegments(draft []byte) error {
	separator := func(i int) bool { return i < 0 || i == len(draft) || draft[i] == '/' || draft[i] == '\\' }
	for at := 0; ; at++ {
		next := bytes.IndexByte(draft[at:], '.')
		if next < 0 {
			return nil
		}
		at += next
		if separator(at-1) && (separator(at+1) || draft[at+1] == '.' && separator(at+2)) {
			return errClimbs
		}
	}
}

// finish makes a key of a draft.
func (k *keyTemplate) finish(draft []byte, vars *event.Vars) string {
	key := string(draft)
	if k.unique {
		key = strings.Replace(key, guidMark, k.guids.next(), 1)
	}
	key = strings.ReplaceAll(key, batchMark, strconv.FormatInt(vars.Batch, 10))
	return strings.ReplaceAll(key, schemaMark, strconv.FormatInt(vars.Schema, 10))
}
