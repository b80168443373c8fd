//go:build unix

package plugins

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

// shell runs commands in the home's folder with bucketline on the path, and returns all that they print.
func shell(t *testing.T, home *e2e.Home, script string) string {
	t.Helper()
	cmd := testbed.Command(t.Context(), "sh", "-ec", script)
	path := filepath.Dir(must(testbed.Binary())) + string(os.PathListSeparator) + os.Getenv("PATH")
	cmd.Dir, cmd.Env = home.Dir, append(cmd.Env, "PATH="+path, "BUCKETLINE_STATE="+home.State, "GOPROXY=off")
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%s\n%v", script, said, err)
	}
	return string(said)
}

// TestTheGuide runs the commands of the guide's first section, and goes on from there.
func TestTheGuide(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/plugins.md")))
	guide, _, _ := strings.Cut(page, "\n## Make it yours")
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		script += block[1]
	}
	home := e2e.NewHome(t)
	wantIn(t, shell(t, home, script+"go vet\ntest -z \"$(gofmt -l .)\""),
		"ok  \tbucketline-plugin-demo", "22 passed, 0 failed, 1 skipped", `{"hello":"world"}`, "1 written")
	home.Run("plugin", "new", "demo").Expect(1, "bucketline-plugin-demo already exists")
	project := filepath.Join(home.Dir, "bucketline-plugin-demo")
	then := func(name string, step func(*testing.T, *e2e.Home)) {
		t.Run(name, func(t *testing.T) {
			home := e2e.NewHome(t)
			home.Dir, home.Env = project, []string{"BUCKETLINE_PLUGINS=."}
			step(t, home)
		})
	}
	if left := must(os.ReadDir(filepath.Join(project, "data"))); len(left) != 1 {
		t.Errorf("the checks left %v", left)
	}

	then("list and schema", func(t *testing.T, home *e2e.Home) {
		wantIn(t, home.Run("plugin", "list").Expect(0).Stdout, "demo: Objects", "/bucketline-plugin-demo\n", "exactly once; options: path", "(bundled)")
		wantIn(t, home.Run("plugin", "list", "demo").Expect(0).Stdout, `The folder that holds the objects. Default: "data".`)
		wantIn(t, home.Run("schema").Expect(0).Stdout, `"input.demo"`, `"output.demo"`, "The folder that holds the objects.")
	})
	then("options are validated", func(_ *testing.T, home *e2e.Home) {
		home.Run("validate", home.File("typo.yaml", "name: x\ninput:\n  demo:\n    paht: data\noutput: print")).
			Expect(2, "typo.yaml:4:5", `unknown option "paht"`, `did you mean "path"?`)
		home.Run("plugin", "test", "demo", "--options", "paht: data").Expect(1, `did you mean "path"?`)
	})
	then("read only", func(t *testing.T, home *e2e.Home) {
		skips := []string{"bad configuration", "paging", "odd keys", "empty objects"}
		conform(t, home, sourceChecks-len(skips), skips, "demo", "--read-only")
	})
	then("pinning", func(t *testing.T, home *e2e.Home) {
		var listed struct{ SHA256 string }
		if err := json.Unmarshal([]byte(home.Run("plugin", "list", "demo", "--json").Stdout), &listed); err != nil {
			t.Fatal(err)
		}
		pin := "--plugin-sha256=demo=" + listed.SHA256
		home.Run("validate", "job.yaml", pin).Expect(0)
		shell(t, home, "echo >>bucketline-plugin-demo")
		home.Run("run", "job.yaml", pin).Expect(1, "but it is pinned to "+listed.SHA256)
		home.Run("run", "job.yaml", "--plugin-sha256=dmeo="+listed.SHA256).Expect(2, `no plugin "dmeo" to pin`)
	})
	then("a broken rule fails the command", func(t *testing.T, home *e2e.Home) {
		shell(t, home, `sed 's/Seek(offset/Seek(0*offset/' source.go >edited; mv edited source.go; rm bucketline-plugin-demo; go build`)
		wantIn(t, home.Run("plugin", "test", "demo", "--read-only").Expect(1, "1 failed").Stdout, "fail  ranged reads: ")
	})
	then("a host option's name is refused", func(t *testing.T, home *e2e.Home) {
		shell(t, home, `sed 's/json:"path"/json:"retry"/' main.go >edited; mv edited main.go; go build`)
		const refusal = `it declares the option "retry", which belongs to the host`
		home.Run("validate", home.File("bare.yaml", "name: x\ninput: demo\noutput: print")).Expect(2, refusal)
		home.Run("plugin", "test", "demo").Expect(1, refusal)
		wantIn(t, home.Run("plugin", "list").Expect(1, refusal).Stdout, "s3: Objects")
	})
}

func TestMistakesAreNamed(t *testing.T) {
	home := e2e.NewHome(t)
	shell(t, home, `printf '#!/bin/sh\necho Starting up\n' >bucketline-plugin-noisy; cp bucketline-plugin-noisy other; chmod +x *; touch bucketline-plugin-flat`)
	home.Job("name: x\ninput: noisy\noutput: print")
	for args, c := range map[string]struct {
		code int
		want string
	}{
		"plugin new ../Up":                      {2, "cannot be a plugin's name"},
		"plugin new s3":                         {2, "the name of a bundled plugin"},
		"plugin list s4":                        {2, `unknown plugin "s4"`},
		"plugin test ./none":                    {2, "there is no file ./none"},
		"plugin test ./other":                   {2, "must be named bucketline-plugin-NAME"},
		"plugin test bucketline-plugin-flat":    {2, "is not executable"},
		"plugin test file":                      {1, `the option "path" is required`},
		"plugin test file --options {":          {2, "the options are not YAML"},
		"plugin test print --read-only":         {1, "nothing to check"},
		"plugin test ./bucketline-plugin-noisy": {1, `it printed "Starting up" before its handshake`},
		"run job.yaml --plugins .":              {1, `it printed "Starting up" before its handshake`},
	} {
		if result := home.Run(strings.Fields(args)...); result.Code != c.code || !strings.Contains(result.Stderr, c.want) {
			t.Errorf("%s: exit code %d and %q, want %d and %q", args, result.Code, result.Stderr, c.code, c.want)
		}
	}
}
