package batch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// A keyTemplate is how an output's keys are made. An event fills it to a draft, in
// which a mark stands for each thing that only the object as a whole has.
type keyTemplate struct {
	parts []keyPart
	// unique says that the keys hold a GUID.
	unique bool
	// deletes says that the keys name objects that exist, and so are not tidied.
	deletes bool
	guids   guids
	// growth is the most bytes by which a key is longer than its draft.
	growth int
	// maxSegment is the sink's, or 0.
	maxSegment int
	// These say which numbers the keys hold.
	usesBatch, usesSchema bool
	// shape matches each key that the template can give.
	shape *regexp.Regexp
}

// The marks in a draft key. They are control characters, which no key may hold.
const (
	guidMark   = "\x01"
	batchMark  = "\x02"
	schemaMark = "\x03"
	marks      = guidMark + batchMark + schemaMark
)

type partKind int

const (
	constantPart partKind = iota
	placeholderPart
	fieldPart
	partitionPart
	sourceEndingPart
)

type keyPart struct {
	kind partKind
	// text is a constant, with marks, or a placeholder as it was written.
	text     string
	template event.Template
	field    event.Path
	// depth is the number of partitionUnits in a partition.
	depth int
}

// A keyBuilder collects parts and keeps its first error.
type keyBuilder struct {
	keyTemplate
	layout *Layout
	err    error
}

func (l *Layout) newKeyTemplate() (keyTemplate, error) {
	o := l.options
	// A binary copy keeps its source's key, unless the job speaks of names or GUIDs.
	keepsName := l.sink.Binary && o.ObjectName == nil
	unique := !o.DisableGUID && !l.Deletes() && (!keepsName || o.GUIDPrefix != "/" || o.GUIDSuffix != nil)
	b := keyBuilder{layout: l, keyTemplate: keyTemplate{unique: unique, deletes: l.Deletes(), guids: newGUIDs(l.sink.Job), maxSegment: l.sink.MaxSegment}}

	b.addTemplate("global-prefix", o.GlobalPrefix)
	if keepsName {
		if b.addPartition(o.PartitionBy) {
			b.addConstant("/")
		}
		b.addTemplate("", "${object|name}")
	} else {
		b.addName(o.ObjectName)
		b.addPartition(o.PartitionBy)
	}
	if unique {
		b.addTemplate("guid-prefix", o.GUIDPrefix)
		b.addConstant(guidMark)
		b.growth += guidSize - len(guidMark)
	}
	switch {
	case unique && o.GUIDSuffix != nil:
		b.addTemplate("guid-suffix", *o.GUIDSuffix)
	case unique && l.sink.Binary:
		b.parts = append(b.parts, keyPart{kind: sourceEndingPart})
		fallthrough
	case unique || keepsName:
		b.addConstant(l.format.Ending)
	}

	b.checkConstants("object-name", b.checkDraft)
	if b.err != nil {
		return keyTemplate{}, b.err
	}
	b.shape = regexp.MustCompile(b.pattern())
	return b.keyTemplate, nil
}

func (b *keyBuilder) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *keyBuilder) addName(name *ObjectName) {
	switch {
	case name == nil:
	case name.Name != nil:
		b.addTemplate("object-name.name", *name.Name)
	default:
		b.fail(b.layout.checkUses("object-name.field", event.Uses{Fields: true}))
		b.parts = append(b.parts, keyPart{kind: fieldPart, field: *name.Field})
		b.layout.perEvent = true
	}
}

func (b *keyBuilder) addPartition(unit string) bool {
	depth := 1 + slices.IndexFunc(partitionUnits[:], func(u partitionUnit) bool { return u.name == unit })
	if depth == 0 {
		return false
	}
	if len(b.parts) > 0 {
		b.addConstant("/")
	}
	b.parts = append(b.parts, keyPart{kind: partitionPart, depth: depth})
	return true
}

func (b *keyBuilder) addTemplate(path, text string) {
	parts, err := option.ParseText(text)
	if err != nil {
		b.fail(option.Errorf(path, "%v", err))
	}
	for _, part := range parts {
		if strings.ContainsFunc(part.Literal, unicode.IsControl) {
			b.fail(option.Errorf(path, "%v", errControl))
		}
		b.addConstant(part.Literal)
		if part.Placeholder != "" {
			b.addPlaceholder(path, part.Placeholder)
		}
	}
	b.checkConstants(path, func(draft []byte) error { return checkSegments(append(draft, 'x')) })
}

func (b *keyBuilder) addPlaceholder(path, placeholder string) {
	template, err := b.layout.parseTemplate(path, placeholder)
	if err != nil {
		b.fail(err)
		return
	}
	switch uses := template.Uses(); {
	case b.deletes && (uses.Batch || uses.Schema):
		b.fail(option.Errorf(path, "%s does not apply: mode: delete writes nothing", placeholder))
	case uses.Batch:
		b.addConstant(batchMark)
		b.usesBatch, b.growth = true, b.growth+numberSize-len(batchMark)
	case uses.Schema:
		b.addConstant(schemaMark)
		b.usesSchema, b.growth = true, b.growth+numberSize-len(schemaMark)
	default:
		b.parts = append(b.parts, keyPart{kind: placeholderPart, text: placeholder, template: template})
		b.layout.perEvent = b.layout.perEvent || uses.Fields
	}
}

func (b *keyBuilder) addConstant(text string) {
	if text == "" {
		return
	}
	if n := len(b.parts); n == 0 || b.parts[n-1].kind != constantPart {
		b.parts = append(b.parts, keyPart{kind: constantPart, text: text})
		return
	}
	last := &b.parts[len(b.parts)-1]
	if strings.HasSuffix(last.text, "/") {
		text = strings.TrimLeft(text, "/")
	}
	last.text += text
}

// checkConstants finds, when the job is loaded, what would reject every event.
func (b *keyBuilder) checkConstants(path string, check func(draft []byte) error) {
	var draft []byte
	for _, part := range b.parts {
		if part.kind == constantPart {
			draft = b.join(append(draft, part.text...), len(draft))
		} else {
			draft = append(draft, 'x')
		}
	}
	if err := check(draft); err != nil {
		b.fail(option.Errorf(path, "%v", err))
	}
}
