package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/sdk/option"
)

// Plugins are those that a job can name.
type Plugins interface {
	Describe(ctx context.Context, name string) (plugin.Description, error)
	Names() []string
}

// A MissingPluginError says that this machine lacks a plugin.
type MissingPluginError struct {
	Name  string
	Known []string
}

func (e *MissingPluginError) Error() string {
	hint := cmp.Or(option.Suggest(e.Name, e.Known), "there are "+strings.Join(e.Known, ", ")+", and --plugins DIR adds others")
	return fmt.Sprintf("unknown plugin %q; %s", e.Name, hint)
}

// A role is what a plugin is used as.
type role string

const (
	inputRole  role = inputKey
	outputRole role = outputKey
)

// hostNames lists the options that the host takes from a section in the role.
func (r role) hostNames() []string {
	if r == inputRole {
		return option.Names[inputOptions]()
	}
	return option.Names[outputOptions]()
}

// schemaIn returns the schema of a plugin's options in the role, if it has that role.
func (r role) schemaIn(d plugin.Description) (schema []byte, ok bool) {
	switch {
	case r == inputRole && d.Source != nil:
		return d.Source.Schema, true
	case r == outputRole && d.Sink != nil:
		return d.Sink.Schema, true
	}
	return nil, false
}

// CheckPlugin says why no job could use the plugin in one of its roles, if that is so.
func CheckPlugin(d plugin.Description) error {
	for _, r := range []role{inputRole, outputRole} {
		if schema, ok := r.schemaIn(d); ok {
			if _, err := pluginOutline(schema, r.hostNames()); err != nil {
				return fmt.Errorf("the plugin %s cannot be used as an %s: %w", d.Name, r, err)
			}
		}
	}
	return nil
}

// A section is an input or an output.
type section struct {
	// options is the map under the plugin's name.
	options       *node
	pluginOptions []byte
	// storable is pluginOptions without the values of secrets.
	storable []byte
}

func (s section) path() string { return strings.Join(s.options.path(), ".") }

// loadSection splits the section n between the host, whose options are Host, and the plugin.
// It reports whether the host's options are fit to use.
func loadSection[Host any](ctx context.Context, l *loader, n *node, r role) (s section, host Host, sound bool) {
	if s.options = l.pluginNode(n, r); s.options == nil {
		return s, host, false
	}
	spellOutSection(s.options, r)
	hostNames := r.hostNames()
	if schema, ok := l.pluginSchema(ctx, s.options, r); ok {
		s.pluginOptions = l.pluginOptions(s.options, schema, hostNames)
		s.storable = s.options.without(hostNames...).appendJSON(nil, withoutSecrets)
	}
	host, sound = readOptions[Host](l, s.options.only(hostNames...))
	return s, host, sound
}

// pluginNode brings the ways of writing a section to one, {plugin: {options}}, and
// returns the options. It returns nil if that is not possible.
func (l *loader) pluginNode(n *node, r role) *node {
	if n.excused {
		return nil
	}
	if n.kind == kindText {
		n.kind = kindMap
		n.adopt(n.text, &node{position: n.position})
	}
	condition := n.child(conditionKey)
	if r == outputRole && condition != nil {
		n.children = n.without(conditionKey).children
	}
	if n.kind != kindMap || len(n.children) == 0 {
		l.failf(n, "%s: expected a plugin's name with its options under it, as in {file: {path: logs}}", lastName(n.path()))
		return nil
	}
	known := l.plugins.Names()
	isPlugin := func(child *node) bool { return slices.Contains(known, child.key) }
	options := n.children[max(slices.IndexFunc(n.children, isPlugin), 0)]
	if len(n.children) > 1 {
		l.refuseSiblings(options, r, isPlugin)
		return nil
	}
	if options.kind == kindNull {
		options.kind = kindMap
	}
	switch {
	case options.excused:
		return nil
	case options.kind != kindMap:
		l.failf(options, "%s: expected a map of options", options.key)
		return nil
	case condition != nil && options.child(conditionKey) != nil:
		l.failf(condition, "the condition is given twice, here and under %s", options.key)
	case condition != nil:
		options.adopt(conditionKey, condition)
	}
	return options
}

func (l *loader) refuseSiblings(options *node, r role, isPlugin func(*node) bool) {
	for _, sibling := range options.parent.children {
		switch {
		case sibling == options:
		case !isPlugin(sibling):
			l.failf(sibling, "%q cannot stand beside %q; if it is one of its options, indent it further", sibling.key, options.key)
		case r == inputRole:
			l.failf(sibling, "a job has one input, and %q is a second", sibling.key)
		default:
			l.failf(sibling, `%q is a second output; write the outputs as a list, each after a "-"`, sibling.key)
		}
	}
}

// pluginSchema returns the schema of the plugin whose options are n.
func (l *loader) pluginSchema(ctx context.Context, n *node, r role) ([]byte, bool) {
	if known := l.plugins.Names(); !slices.Contains(known, n.key) {
		l.fail(n, &MissingPluginError{n.key, known})
		return nil, false
	}
	description, err := l.plugins.Describe(ctx, n.key)
	if err != nil {
		l.broken = cmp.Or(l.broken, err)
		return nil, false
	}
	schema, ok := r.schemaIn(description)
	if !ok {
		l.failf(n, "the plugin %s cannot be an %s", n.key, r)
	}
	return schema, ok
}

// pluginOptions checks the options in n that are not the host's, and returns them as JSON.
func (l *loader) pluginOptions(n *node, schema []byte, hostNames []string) []byte {
	declared, err := pluginOutline(schema, hostNames)
	if err != nil {
		l.failf(n, "the plugin %s cannot be used: %w", n.key, err)
		return nil
	}
	own := n.without(hostNames...)
	for part := range own.all() {
		// Before the schema sees them, since a secret may be a number.
		if part.holdsSecret() && !part.excused {
			l.fillSecrets(part, "")
		}
	}
	text, err := option.Conform(declared.json(), own.json(), l.resolver(own, true))
	var faults []error
	for _, fault := range option.Errors(err) {
		if fault.Unknown && len(fault.Path) == 1 {
			fault.Hint = cmp.Or(option.Suggest(fault.Path[0], slices.Concat(declared.names(), hostNames)), fault.Hint)
		}
		faults = append(faults, fault)
	}
	l.locate(n, errors.Join(faults...), l.job.hidden)
	return text
}
