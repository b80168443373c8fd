package job

import (
	"slices"
	"strings"
)

// The functions here turn the short ways of writing an option into the one that its struct takes.

func spellOutSection(options *node, r role) {
	if r == outputRole {
		options.child("object-name").nestUnder("name")
		options.child("preprocessors").enlist()
		return
	}
	options.child("on-message").nestUnder("subjects")
	options.child("window").nestUnder("size")
	if start, rest := options.find([]string{"window", "start-time"}); len(rest) == 0 && len(start.children) == 1 {
		if age := start.children[0]; age.key == "duration" || age.key == "seconds" {
			start.become(age)
		}
	}
	if fields, rest := options.find([]string{"csv", "fields"}); len(rest) == 0 {
		fields.splitAtCommas()
		fields.enlist()
	}
}

func spellOutActions(actions *node) {
	for _, step := range actions.children {
		for _, options := range step.children {
			switch options.key {
			case "remove", "keep", "mask", "csv":
				options.child("fields").splitAtCommas()
			case "enrich":
				spellOutMatch(options.child("match"))
				spellOutColumns(options.child("add"))
			}
		}
	}
}

// spellOutMatch takes a field's name for {field: NAME}, and {FIELD: COLUMN, ...} for a list of matches.
func spellOutMatch(match *node) {
	isOption := func(n *node) bool {
		return slices.Contains([]string{"field", "event-field", "column", "lookup-field", "type"}, n.key)
	}
	switch {
	case match == nil:
	case match.kind == kindList:
		for _, entry := range match.children {
			entry.nestUnder("field")
		}
	case match.kind == kindMap && !slices.ContainsFunc(match.children, isOption):
		for _, column := range match.empty(kindList) {
			entry := &node{position: column.position, kind: kindMap}
			entry.adopt("field", &node{position: column.position, kind: kindText, text: column.key})
			entry.adopt("column", column)
			match.adopt("", entry)
		}
	default:
		match.nestUnder("field")
	}
}

// spellOutColumns takes a list of columns for a map that adds each under its own name.
func spellOutColumns(add *node) {
	if !add.given() || add.kind == kindMap {
		return
	}
	add.splitAtCommas()
	if add.enlist(); slices.ContainsFunc(add.children, func(n *node) bool { return !n.scalar() }) {
		return
	}
	for _, column := range add.empty(kindMap) {
		if add.child(column.text) == nil {
			add.adopt(column.text, column)
		}
	}
}

// given is false for an option that is absent, blank or already at fault.
func (n *node) given() bool { return n != nil && n.kind != kindNull && !n.excused }

// empty makes n an empty map or list, and returns the children that it had.
func (n *node) empty(k kind) (children []*node) {
	children = n.children
	n.kind, n.text, n.pieces, n.children = k, "", nil, nil
	return children
}

// wrap makes n a map or a list that holds just its own value.
func (n *node) wrap(k kind, key string) {
	value := &node{position: n.position}
	value.become(n)
	n.empty(k)
	n.adopt(key, value)
}

// nestUnder leaves a boolean alone, which is meant as a switch and not as a value.
func (n *node) nestUnder(key string) {
	if n.given() && n.kind != kindMap && n.kind != kindBool {
		n.wrap(kindMap, key)
	}
}

func (n *node) enlist() {
	if n.given() && n.kind != kindList {
		n.wrap(kindList, "")
	}
}

// splitAtCommas makes "a, b" a list. As one name it would match no field, and a mask would hide nothing.
func (n *node) splitAtCommas() {
	if !n.given() || n.kind != kindText || n.holdsSecret() || !strings.Contains(n.text, ",") || strings.Contains(n.text, `["`) {
		return
	}
	names := strings.Split(n.text, ",")
	n.empty(kindList)
	for _, name := range names {
		n.adopt("", &node{position: n.position, kind: kindText, text: strings.TrimSpace(name)})
	}
}
