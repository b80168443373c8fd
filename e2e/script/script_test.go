// Package script tests the built binary as its users meet it, by the scripts in testdata.
//
// They are in the language of github.com/rogpeppe/go-internal/testscript. Each has an empty
// S3 server of its own at $AWS_ENDPOINT_URL, and the commands that [commands] lists.
package script

import (
	"context"
	"errors"
	"flag"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bucketline/bucketline/internal/testbed"
)

var update = flag.Bool("update", false, "rewrite the files in the scripts that cmp finds different")

func TestScripts(t *testing.T) {
	if _, err := testbed.Binary(); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp, Cmds: commands(), UpdateScripts: *update})
}

type command = func(ts *testscript.TestScript, neg bool, args []string)

func commands() map[string]command {
	all := map[string]command{}
	for usage, do := range map[string]func(*script, []string){
		"bucketline [ARG...]":                     (*script).succeed,
		"exits CODE bucketline ARG...":            (*script).exits,
		"capture VARIABLE PATTERN":                (*script).capture,
		"put URL [FILE...]":                       (*script).put,
		"put-many URL COUNT":                      (*script).putMany,
		"sample URL PRODUCER EVENTS [TIME]":       (*script).sample,
		"describe URL CONTENT-TYPE TAGS METADATA": (*script).describe,
		"versioned URL":                           (*script).versioned,
		"delete URL":                              (*script).delete,
		"keys URL":                                (*script).keys,
		"cat URL":                                 (*script).cat,
		"head URL":                                (*script).head,
		"fault OPERATION PATTERN KIND [TIMES]":    (*script).fault,
		"heal":                                    (*script).heal,
		"requests OPERATION":                      (*script).requests,
		"pack FORMAT OUT FILE...":                 (*script).pack,
		"halve FILE":                              (*script).halve,
		"start SERVICE":                           (*script).start,
		"received SERVICE":                        (*script).received,
	} {
		words := strings.Fields(usage)
		required := slices.DeleteFunc(words[1:], func(word string) bool { return word[0] == '[' })
		all[words[0]] = func(ts *testscript.TestScript, neg bool, args []string) {
			if neg || len(args) < len(required) {
				ts.Fatalf("usage: %s", usage)
			}
			do(&script{ts, ts.Value(worldKey{}).(*world), context.Background()}, args)
		}
	}
	return all
}

// A world is the servers of one script.
type world struct {
	s3       *testbed.Server
	traffic  *traffic
	buckets  map[string]testbed.Bucket
	samples  uint64
	services map[string]service
}

type worldKey struct{}

// A script is what a command works with.
type script struct {
	*testscript.TestScript
	*world
	ctx context.Context
}

func setUp(env *testscript.Env) error {
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	server, err := testbed.StartVersity(context.Background())
	if err != nil {
		return err
	}
	env.Defer(server.Stop)
	w := &world{s3: server, traffic: &traffic{}, buckets: map[string]testbed.Bucket{}, services: map[string]service{}}
	proxy := server.NewProxy(w.traffic.meet)
	env.Defer(proxy.Close)
	env.Values[worldKey{}] = w

	env.Vars = append(env.Vars, testbed.Variables()...)
	env.Setenv("AWS_ENDPOINT_URL", proxy.Endpoint)
	env.Setenv("BUCKETLINE_STATE", filepath.Join(env.WorkDir, ".state"))
	env.Setenv("EXAMPLES", filepath.Join(root, "docs", "examples"))
	env.Setenv("CONTROL_NAME", "red\x1b[31m\nline")
	// For keys that must be recent.
	now := time.Now().UTC()
	for name, days := range map[string]int{"TODAY": 0, "YESTERDAY": -1, "LAST_WEEK": -7} {
		env.Setenv(name, now.AddDate(0, 0, days).Format(time.DateOnly))
	}
	return nil
}

func (s *script) succeed(args []string) { s.run(0, args) }

func (s *script) exits(args []string) { s.run(s.number(args[0]), args[2:]) }

// capture sets a variable to the pattern's first group in stdout.
func (s *script) capture(args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(s.ReadFile("stdout"))
	if match == nil {
		s.Fatalf("no match in stdout")
	}
	s.Setenv(args[0], match[1])
}

// run also holds every command to the promises that no script should have to repeat.
func (s *script) run(want int, args []string) {
	binary, err := testbed.Binary()
	s.Check(err)
	code := 0
	err = s.Exec(binary, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		s.Check(err)
	}
	if code != want {
		s.Fatalf("the exit code is %d, not %d", code, want)
	}
	stderr := s.ReadFile("stderr")
	if strings.Contains(s.ReadFile("stdout")+stderr, testbed.SecretKey) {
		s.Fatalf("the secret key is shown")
	}
	for _, sum := range summaryLine.FindAllStringSubmatch(stderr, -1) {
		if s.sum(sum[1]) != s.sum(aside.ReplaceAllString(sum[2], "")) {
			s.Fatalf("the summary does not add up: %s", sum[0])
		}
	}
}

var (
	summaryLine = regexp.MustCompile(`(?m)^  (?:objects|events) +([^:]+):(.*)$`)
	aside       = regexp.MustCompile(`\(.*\)`)
	figure      = regexp.MustCompile(`\d+(,\d{3})*`)
)

func (s *script) sum(text string) (total int) {
	for _, n := range figure.FindAllString(text, -1) {
		total += s.number(strings.ReplaceAll(n, ",", ""))
	}
	return total
}

func (s *script) number(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

// print sorts, since objects are read and written side by side.
func (s *script) print(lines []string) {
	out := s.Stdout()
	for _, line := range slices.Sorted(slices.Values(lines)) {
		_, err := out.Write([]byte(line))
		s.Check(err)
	}
}
