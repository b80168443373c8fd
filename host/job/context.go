package job

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/bucketline/bucketline/sdk/option"
)

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *([A-Za-z_][\w.-]*) *\}\}`) })

const secretOpening = "${secret|"

// A piece is part of a scalar's text.
type piece struct {
	text string
	// secret is the name in text, if text is a ${secret|name}.
	secret string
	// verbatim marks text from --set, which is never searched for anything.
	verbatim bool
}

func joinPieces(pieces []piece) string {
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.text)
	}
	return text.String()
}

// A scope fills in {{name}}, and finds each ${secret|name} in what the job itself says.
type scope struct {
	*report
	values map[string]*node
	used   map[string]bool
	copied int
}

// fillContext fills the whole job from its context and from set, which wins.
func fillContext(r *report, root *node, set map[string]string) {
	s := scope{report: r, values: map[string]*node{}, used: map[string]bool{}}
	for name, text := range set {
		s.values[name] = &node{kind: kindText, text: text, pieces: []piece{{text: text, verbatim: true}}}
	}
	context := root.child(contextKey)
	if context != nil {
		s.declare(context)
	}
	for _, section := range root.children {
		if section != context {
			s.fill(section)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if !utf8.ValidString(set[name]) {
			r.failAt(root.position, fmt.Sprintf("--set %s: the value is not UTF-8", name))
		}
		if !s.used[name] {
			hint := option.Suggest(name, slices.Sorted(maps.Keys(s.used)))
			r.failAt(root.position, withHint(fmt.Sprintf("--set %s: the job has no {{%[1]s}}", name), hint))
		}
	}
}

// declare takes in the context's entries, each of which may use those before it.
func (s *scope) declare(context *node) {
	if context.kind != kindMap && context.kind != kindNull {
		s.failf(context, "context: expected a map of names and values")
		return
	}
	for _, entry := range context.children {
		s.used[entry.key] = true
		given, overridden := s.values[entry.key]
		switch {
		case !overridden:
			s.fill(entry)
			s.values[entry.key] = entry
		case entry.scalar() && plainKind(given.text) == entry.kind:
			given.kind = entry.kind // a number stays a number
		}
	}
}

func (s *scope) fill(n *node) {
	if n.kind == kindText {
		s.fillText(n)
		return
	}
	for _, child := range n.children {
		s.fillKey(child)
		s.fill(child)
	}
}

func (s *scope) fillKey(n *node) {
	key := node{pieces: s.split(n, n.key)}
	switch text := joinPieces(key.pieces); {
	case key.holdsSecret():
		s.failf(n, "a secret cannot be part of a key")
	case text != n.key && n.parent.child(text) != nil:
		s.failf(n, "%q is given twice", text)
	default:
		n.key = text
	}
}

func (s *scope) fillText(n *node) {
	if match := variable().FindStringSubmatch(n.text); match != nil && match[0] == n.text {
		// Alone, a name brings its value whole, even a list or a map.
		if value := s.lookUp(n, match[1]); value != nil {
			n.become(value)
		}
		return
	}
	n.pieces = s.split(n, n.text)
	n.text = joinPieces(n.pieces)
}

// split cuts text, which belongs to n, at its secrets, and fills in its names.
func (s *scope) split(n *node, text string) []piece {
	var pieces []piece
	for {
		before, after, found := strings.Cut(text, secretOpening)
		pieces = append(pieces, s.expand(n, before)...)
		if !found {
			return pieces
		}
		if strings.HasSuffix(before, "$") {
			pieces, text = append(pieces, piece{text: secretOpening}), after
			continue
		}
		end := closingBrace(after)
		name := strings.TrimSpace(joinPieces(s.expand(n, after[:max(end, 0)])))
		if !validSecretName(name) {
			if !n.excused {
				s.failf(n, `a secret is written ${secret|name}, with a name of letters, digits, "-", "_" and "."`)
			}
			return pieces
		}
		pieces, text = append(pieces, piece{text: secretOpening + name + "}", secret: name}), after[end+1:]
	}
}

// closingBrace returns the index of the first "}" that closes no "{" of text, or -1.
func closingBrace(text string) int {
	open := 0
	for i, r := range text {
		switch {
		case r == '{':
			open++
		case r == '}' && open == 0:
			return i
		case r == '}':
			open--
		}
	}
	return -1
}

func (s *scope) expand(n *node, text string) []piece {
	var pieces []piece
	done := 0
	for _, match := range variable().FindAllStringSubmatchIndex(text, -1) {
		pieces = append(pieces, piece{text: text[done:match[0]]})
		done = match[1]
		name := text[match[2]:match[3]]
		switch value := s.lookUp(n, name); {
		case value == nil:
		case !value.scalar():
			s.failf(n, "{{%s}} is a list or a map, so it cannot be part of a text", name)
		case value.pieces == nil:
			pieces = append(pieces, piece{text: value.text})
		default:
			pieces = append(pieces, value.pieces...)
		}
	}
	return slices.DeleteFunc(append(pieces, piece{text: text[done:]}), func(p piece) bool { return p.text == "" })
}

// lookUp returns the value of a name that n uses, or reports why there is none.
func (s *scope) lookUp(n *node, name string) *node {
	s.used[name] = true
	value := s.values[name]
	switch {
	case s.copied > maxCopied || len(s.problems) == maxProblems:
		n.excused = true
	case value == nil || value.kind == kindNull:
		hint := option.Suggest(name, slices.Sorted(maps.Keys(s.values)))
		if hint == "" || value != nil {
			hint = fmt.Sprintf("give it one under context, or with --set %s=VALUE", name)
		}
		s.failf(n, "{{%s}} has no value; %s", name, hint)
	case len(n.path())+value.height() > maxDepth:
		s.failf(n, "a job can be nested at most %d deep", maxDepth)
	default:
		if s.copied += value.weight(); s.copied <= maxCopied {
			n.excused = n.excused || value.excused
			return value
		}
		s.failf(n, "the context makes the job larger than %d MiB", maxCopied>>20)
	}
	return nil
}
