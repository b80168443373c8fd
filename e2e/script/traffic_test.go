package script

import (
	"net/http"
	"regexp"
	"sync"

	"github.com/bucketline/bucketline/internal/testbed"
)

// traffic notes the binary's requests to S3, and breaks those that a script asks it to.
type traffic struct {
	mu       sync.Mutex
	requests []request
	rules    []*rule
}

// A request's subject is its key. A listing's is its prefix, with "(more)" after the first page.
type request struct{ operation, subject string }

type rule struct {
	operation string
	subject   *regexp.Regexp
	fault     testbed.Fault
	// after lets the server act first.
	after bool
	// times counts down to 0. Below that, the rule never ends.
	times int
}

func (t *traffic) meet(step testbed.Step) testbed.Fault {
	query := step.Request.URL.Query()
	r := request{step.Operation, step.Key + query.Get("prefix")}
	if query.Has("continuation-token") {
		r.subject += "(more)"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if !step.After {
		t.requests = append(t.requests, r)
	}
	for _, rule := range t.rules {
		if rule.operation == r.operation && rule.after == step.After && rule.times != 0 && rule.subject.MatchString(r.subject) {
			rule.times--
			return rule.fault
		}
	}
	return nil
}

var faults = map[string]testbed.Fault{
	"throttled": testbed.Throttle(),
	"reset":     testbed.Reset(),
	"cut":       testbed.CutBody(),
	"forbidden": testbed.Refuse(http.StatusForbidden, "AccessDenied"),
	"archived":  testbed.Refuse(http.StatusForbidden, "InvalidObjectState"),
}

// fault breaks the requests of an operation whose subject matches, until heal or that many times.
func (s *script) fault(args []string) {
	r := &rule{operation: args[0], subject: regexp.MustCompile(args[1]), fault: faults[args[2]], after: args[2] == "cut", times: -1}
	if r.fault == nil {
		s.Fatalf("no fault is named %s", args[2])
	}
	if len(args) > 3 {
		r.times = s.number(args[3])
	}
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.rules = append(s.traffic.rules, r)
}

func (s *script) heal([]string) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.rules = nil
}

// requests prints the subjects of an operation's requests since the last such command.
func (s *script) requests(args []string) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	var lines []string
	for _, r := range s.traffic.requests {
		if r.operation == args[0] {
			lines = append(lines, r.subject+"\n")
		}
	}
	s.traffic.requests = nil
	s.print(lines)
}
