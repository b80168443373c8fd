package job

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/sdk"
)

// LoadStore gives what lists the store of one input or output, such as "output.1.s3",
// however unfinished the rest of the job is. The options in instead replace the
// section's own, and an empty one is left out.
func LoadStore(ctx context.Context, source Source, plugins Plugins, secrets Secrets, path string, instead map[string]string) (plugin.Config, error) {
	l := &loader{report: report{file: source.Name}, source: source, plugins: plugins, secrets: secrets, job: &Job{}}
	root, fault := parse(source.Text)
	if fault != nil {
		l.failAt(fault.position, fault.message)
		return plugin.Config{}, l.err()
	}
	fillContext(&l.report, root, source.Set)
	l.problems = slices.DeleteFunc(l.problems, func(p Problem) bool { return !strings.HasPrefix(p.Path, path+".") })

	n, missing := root.find(strings.Split(path, "."))
	if len(missing) > 0 {
		n = &node{position: n.position, key: missing[len(missing)-1]} // a bare name has no options
	}
	schema, ok := l.pluginSchema(ctx, n, inputRole)
	if l.broken != nil {
		return plugin.Config{}, l.broken
	} else if !ok {
		return plugin.Config{}, l.err()
	}
	declared, _ := parseOutline(schema) // pluginOptions reports a bad one
	n = n.only(declared.names()...).without(slices.Collect(maps.Keys(instead))...)
	n.kind = kindMap
	for key, value := range instead {
		if value != "" {
			n.adopt(key, &node{position: n.position, kind: kindText, text: value})
		}
	}
	options := l.pluginOptions(n, schema, nil)
	return plugin.Config{Name: n.key, Role: sdk.RoleSource, Options: options, Redact: l.job.Redact}, l.err()
}
