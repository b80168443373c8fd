package job

// replaceOutput puts the source's other output in place of the job's own. Its file
// holds what stands under "output" in a job, with or without that key.
func (l *loader) replaceOutput(root *node) (ok bool) {
	output, fault := parse(l.source.Output.Text)
	if fault != nil {
		fault.file = l.source.Output.Name
		l.failAt(fault.position, fault.message)
		return false
	}
	if inner := output.child(outputKey); inner != nil {
		output = inner
	}
	for n := range output.all() {
		n.file = l.source.Output.Name
	}
	root.children = root.without(outputKey).children
	root.adopt(outputKey, output)
	return true
}

// sourceOf is the source whose folder a node's paths start from.
func (l *loader) sourceOf(n *node) Source {
	if n.file != "" {
		return *l.source.Output
	}
	return l.source
}
