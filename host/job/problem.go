package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bucketline/bucketline/sdk/option"
)

// A Problem is one fault in a job, and its place.
type Problem struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Path leads to the option, as in "output.1.s3.bucket-name".
	Path    string `json:"path"`
	Message string `json:"message"`
	// Err is a [*MissingSecretError] or a [*MissingPluginError] when the fault may
	// lie with this machine rather than with the job.
	Err error `json:"-"`
}

func (p Problem) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
}

func (p Problem) Unwrap() error { return p.Err }

// Problems is the error of a bad job. It prints one line for each problem.
type Problems struct {
	// List is in the order of the file.
	List []Problem `json:"problems"`
}

func (p *Problems) Error() string { return errors.Join(p.Unwrap()...).Error() }

func (p *Problems) Unwrap() []error {
	errs := make([]error, len(p.List))
	for i, problem := range p.List {
		errs[i] = problem
	}
	return errs
}

// maxProblems keeps the wrong file, given as a job, from filling the screen.
const maxProblems = 50

// A report gathers the problems of one file.
type report struct {
	file     string
	problems []Problem
}

func (r *report) problem(at position, path []string, message string) Problem {
	return Problem{File: cmp.Or(at.file, r.file), Line: at.line, Column: at.column, Path: strings.Join(path, "."), Message: message}
}

func (r *report) add(p Problem) {
	// An anchor's fault is met again at each of its aliases.
	repeated := slices.ContainsFunc(r.problems, func(q Problem) bool {
		return q.Line == p.Line && q.Column == p.Column && q.Message == p.Message
	})
	if !repeated && len(r.problems) < maxProblems {
		r.problems = append(r.problems, p)
	}
}

// fail reports a problem with n, and silences those that would follow from it.
func (r *report) fail(n *node, err error) {
	p := r.problem(n.position, n.path(), err.Error())
	if errors.As(err, new(*MissingSecretError)) || errors.As(err, new(*MissingPluginError)) {
		p.Err = err
	}
	r.add(p)
	n.excused = true
}

func (r *report) failAt(at position, message string) { r.add(r.problem(at, nil, message)) }

func (r *report) failf(n *node, format string, args ...any) { r.fail(n, fmt.Errorf(format, args...)) }

// locate reports each fault in err, whose paths start at base.
func (r *report) locate(base *node, err error, hide redactor) {
	for _, fault := range option.Errors(err) {
		n, rest := base.find(fault.Path)
		if n.excused {
			continue
		}
		path := append(n.path(), rest...)
		message, hint := fault.Message, fault.Hint
		if fault.Unknown && n.parent != nil {
			message += n.parent.owner()
		} else if name := lastName(path); name != "" && !strings.HasPrefix(message, name+" ") && !strings.HasPrefix(message, name+":") {
			message = name + ": " + message
		}
		if n.holdsSecret() {
			hint = "" // it would be a guess at the secret
		}
		if !fault.Unknown {
			message = hide.redact(message)
		}
		r.add(r.problem(n.position, path, withHint(message, hint)))
	}
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return &Problems{r.problems}
}

// owner names the map n in a message about one of its options.
func (n *node) owner() string {
	path := slices.DeleteFunc(n.path(), isIndex)
	switch {
	case len(path) == 0:
		return ""
	case len(path) == 2 && path[0] == actionsKey:
		return " for action " + path[1]
	case len(path) == 2:
		return " for " + path[0] + " " + path[1]
	}
	return " for " + path[len(path)-1]
}

func lastName(path []string) string {
	for _, step := range slices.Backward(path) {
		if !isIndex(step) {
			return step
		}
	}
	return ""
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

func withHint(message, hint string) string {
	if hint == "" {
		return message
	}
	return message + "; " + hint
}
