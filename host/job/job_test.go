package job_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/plugin"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

type storeConfig struct {
	Bucket  string        `json:"bucket-name" required:"true"`
	Version string        `json:"version-id"`
	Port    int           `json:"port" max:"65535"`
	Class   string        `json:"class" enum:"standard,glacier"`
	Key     option.Secret `json:"secret-key"`
	CA      option.File   `json:"ca-file"`
	Path    option.Path   `json:"path"`
	Subject option.Text   `json:"subject"`
	Extra   option.JSON   `json:"extra"`
}

// catalog gives each plugin's schema as an input and as an output.
type catalog map[string][2]string

var (
	store   = string(option.Schema[storeConfig]())
	plugins = catalog{
		"s3":    {store, store},
		"print": {"", string(option.Schema[struct{}]())},
		"sftp":  {`{"type":"object","properties":{"server":{"$ref":"#/$defs/server"}},"$defs":{"server":{"type":"string","pattern":"^[a-z]+$"}}}`, ""},
	}
)

func (c catalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

func (c catalog) Describe(_ context.Context, name string) (plugin.Description, error) {
	d := sdk.Description{Name: name}
	if schema := c[name][0]; schema != "" {
		d.Source = &sdk.SourceDescription{Schema: []byte(schema)}
	}
	if schema := c[name][1]; schema != "" {
		d.Sink = &sdk.SinkDescription{Schema: []byte(schema)}
	}
	return plugin.Description{Description: d}, nil
}

func load(text string, set ...string) (*job.Job, error) {
	source := job.Source{Name: "job.yaml", Text: []byte(text), Set: map[string]string{}, Dir: "/jobs"}
	for _, pair := range set {
		name, value, _ := strings.Cut(pair, "=")
		source.Set[name] = value
	}
	return job.Load(context.Background(), source, plugins, job.Secrets{})
}

func mustLoad(t *testing.T, text string, set ...string) *job.Job {
	t.Helper()
	j, err := load(text, set...)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

// withInput returns a job whose line 5 starts the given options of its input.
func withInput(options ...string) string {
	return "name: a\noutput: print\ninput:\n  s3:\n    " + strings.Join(options, "\n    ") + "\n"
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

const fullJob = `name: web-logs
tags: web
input:
  s3: &store
    bucket-name: raw
    secret-key: ${secret|s3-secret}
actions:
  - filter: {condition: 'level != "debug"'}
  - remove: {fields: [user_agent, user.email]}
  - add: {output-fields: {env: prod, from: ${object|name}}}
output:
  - print
  - condition: status >= 500
    s3:
      <<: *store
      bucket-name: clean
      object-name: {name: web}
      preprocessors: [gzip]
dead-letter:
  print:
`

func TestLoad(t *testing.T) {
	t.Setenv("BUCKETLINE_SECRET_S3_SECRET", "hunter2")
	j := mustLoad(t, fullJob)
	if j.Name != "web-logs" || !j.Metrics || !slices.Equal(j.Tags, []string{"web"}) || j.Actions == nil || j.Input.Decoder == nil || j.LiteralSecrets != nil {
		t.Errorf("got %+v", j)
	}
	equal(t, string(j.Input.PluginOptions), `{"bucket-name":"raw","secret-key":"hunter2"}`)
	equal(t, string(j.Outputs[0].PluginOptions), `{}`)
	equal(t, string(j.Outputs[1].PluginOptions), `{"bucket-name":"clean","secret-key":"hunter2"}`)
	equal(t, j.Input.Path+" "+j.Outputs[1].Path+" "+j.DeadLetter.Path, "input.s3 output.1.s3 dead-letter.print")
	if !reflect.ValueOf(j.Outputs[0].Write.Condition).IsZero() || reflect.ValueOf(j.Outputs[1].Write.Condition).IsZero() {
		t.Error("the condition is not on the second output alone")
	}

	err := j.Locate(j.Outputs[1].Path, option.Errorf("object-name.name", "cannot be hunter2"))
	equal(t, err.Error(), "job.yaml:17:21: name: cannot be [secret]")
	err = j.Locate(j.Input.Path, option.Errorf("region", "is needed here"))
	equal(t, err.Error(), "job.yaml:4:3: region: is needed here")
	equal(t, j.Locate(j.Input.Path, os.ErrClosed), os.ErrClosed)
}

func TestProblems(t *testing.T) {
	const head = "name: a\ninput: {s3: {bucket-name: b}}\n"
	const whole = head + "output: print\n"
	for _, c := range []struct{ text, want string }{
		{withInput("bucketname: raw"), `5:5: unknown option "bucketname" for input s3; did you mean "bucket-name"?`},
		{withInput("bucket-name: b", "object-name: x"), `6:5: unknown option "object-name" for input s3; did you mean "object-names"?`},
		{withInput("bucket-name: b", "retry: {retrys: 1}"), `6:13: unknown option "retrys" for retry; did you mean "retries"?`},
		{withInput("port: 70000", "retry:", "  timeout: -1s"), "4:3: s3: the option \"bucket-name\" is required\n5:5: port: must be at most 65535\n7:7: timeout: a duration cannot be negative"},
		{withInput("bucket-name: b", "ca-file: ca.pem"), `6:5: ca-file: there is no file /jobs/ca.pem`},
		{withInput("bucket-name: {{bucket}}"), `5:5: {{bucket}} has no value; give it one under context, or with --set bucket=VALUE`},
		{withInput("bucket-name: ${secret|../x}"), `5:5: a secret is written ${secret|name}, with a name of letters, digits, "-", "_" and "."`},
		{withInput("bucket-name: a", "bucket-name: b"), `6:5: "bucket-name" is given twice; the first is on line 5`},
		{withInput("bucket-name: a\tb"), `5:18: a value with a tab in it needs quotes`},
		{withInput(`include-regex: *.gz`), `5:20: no anchor of this name comes before; a value that starts with "*" needs quotes`},
		{withInput(`include-regex: "\d"`), `5:22: a backslash in double quotes starts an escape; use single quotes, or double the backslash`},
		{whole + "action: []", `4:1: unknown option "action"; did you mean "actions"?`},
		{whole + "actions:\n  - fliter: {condition: a}", `5:5: fliter: there is no "fliter"; did you mean "filter"?`},
		{whole + "actions:\n  - remove: {feilds: [a]}", `5:14: unknown option "feilds" for action remove; did you mean "fields"?`},
		{whole + "actions:\n  remove: {fields: [a]}", `4:1: actions: expected a list, not a map`},
		{whole + "dead-letter: {print: {condition: a}}", `4:23: dead-letter takes no condition, since a rejected event that failed it would be lost`},
		{whole + "---\nname: b", `4:1: a file holds one job, and a second document starts here`},
		{head, `1:1: the option "output" is required`},
		{head + "output:", `3:1: output: expected a plugin's name with its options under it, as in {file: {path: logs}}`},
		{head + "output: []", `3:1: output: the list is empty`},
		{head + "output: prnt", `3:1: unknown plugin "prnt"; did you mean "print"?`},
		{head + "output: sftp", `3:1: the plugin sftp cannot be an output`},
		{head + "output:\n  s3:\n  bucket-name: b", `5:3: "bucket-name" cannot stand beside "s3"; if it is one of its options, indent it further`},
		{head + "output:\n  print:\n  s3:", `5:3: "s3" is a second output; write the outputs as a list, each after a "-"`},
		{head + "output: {condition: a, print: {condition: b}}", `3:10: the condition is given twice, here and under print`},
		{head + "output:\n\tprint:", `4:1: YAML cannot be indented with tabs; use spaces`},
		{"name: a\noutput: print\ninput: {sftp: {sever: a}}", `3:16: unknown option "sever" for input sftp; did you mean "server"?`},
		{strings.Replace(whole, "name: a", "name: a.b", 1), `1:1: name: use up to 128 letters, digits, "-" and "_"`},
		{"# nothing\n", `1:1: the job is empty; it needs a name, an input and an output`},
		{"- a", `1:1: a job is a map with a name, an input and an output`},
		{"name: a\ndescription: caf\xe9", `2:17: this is not UTF-8; save the job as UTF-8`},
	} {
		_, err := load(c.text)
		if !errors.As(err, new(*job.Problems)) {
			t.Errorf("%s\ngave %v, want %s", c.text, err, c.want)
			continue
		}
		equal(t, strings.ReplaceAll(err.Error(), "job.yaml:", ""), c.want)
	}
}

func TestPluginCannotTakeAHostOption(t *testing.T) {
	greedy := catalog{"s3": {`{"properties":{"retry":{}}}`, ""}, "print": plugins["print"]}
	_, err := job.Load(t.Context(), job.Source{Name: "j", Text: []byte(withInput())}, greedy, job.Secrets{})
	equal(t, err.Error(), `j:4:3: the plugin s3 cannot be used: it declares the option "retry", which belongs to the host`)
}

func TestScalarsKeepTheirText(t *testing.T) {
	for _, text := range []string{"2024", "012", "1.10", "1e3", "0x1F", "True", "no", "NULL", "2026-12-01", "12:30", "123456789012345678901234567890"} {
		equal(t, string(mustLoad(t, withInput("bucket-name: "+text)).Input.PluginOptions), `{"bucket-name":"`+text+`"}`)
	}
	j := mustLoad(t, withInput("bucket-name: b", `extra: [1.10, "1", True, ~, 012, !!str 5, 123456789012345678901234567890]`))
	equal(t, string(j.Input.PluginOptions), `{"bucket-name":"b","extra":[1.10,"1",true,null,"012","5",123456789012345678901234567890]}`)
}

func TestContext(t *testing.T) {
	t.Setenv("BUCKETLINE_SECRET_PROD_KEY", "hunter2")
	text := withInput("bucket-name: {{bucket}}", "port: {{port}}", "secret-key: {{key}}", "extra: {{{env}}: {{ list }}, n: {{n}}}") +
		"context:\n  env: dev\n  bucket: {{env}}-logs\n  key: ${secret|{{env}}-key}\n  list: [1, {{env}}]\n  n: 1\n"
	j := mustLoad(t, text, "env=prod", "port=22", "n=2")
	equal(t, string(j.Input.PluginOptions), `{"bucket-name":"prod-logs","port":22,"secret-key":"hunter2","extra":{"prod":[1,"prod"],"n":2}}`)

	_, err := load(text, "env=prod", "port=22", "buckt=x")
	equal(t, err.Error(), `job.yaml:1:1: --set buckt: the job has no {{buckt}}; did you mean "bucket"?`)
}

func TestSetIsOnlyText(t *testing.T) {
	t.Setenv("BUCKETLINE_SECRET_KEY", "hunter2")
	j := mustLoad(t, withInput("bucket-name: {{a}}", "version-id: ${{b}}", "subject: x.{{a}}.${f}"), "a=${secret|key} {{b}}: [", "b={secret|key}")
	equal(t, string(j.Input.PluginOptions), `{"bucket-name":"${secret|key} {{b}}: [","version-id":"${secret|key}","subject":"x.$${secret|key} {{b}}: [.${f}"}`)
}

func TestSecrets(t *testing.T) {
	dir := t.TempDir()
	for name, value := range map[string]string{"port": "8080\r\n", "key": "from the file", "odd": "\uFEFFa${b}\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(value), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("BUCKETLINE_SECRET_KEY", `p"w/d`)
	secrets := job.Secrets{Dir: dir}
	text := withInput("bucket-name: $${secret|key}", "port: ${secret|port}", "secret-key: Bearer ${secret|key}", "subject: ${secret|odd}")
	j, err := job.Load(t.Context(), job.Source{Text: []byte(text)}, plugins, secrets)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(j.Input.PluginOptions), `{"bucket-name":"${secret|key}","port":8080,"secret-key":"Bearer p\"w/d","subject":"a$${b}"}`)
	equal(t, j.Redact(`p"w/d "p\"w/d" ?k=p%22w%2Fd`), `[secret] "[secret]" ?k=[secret]`)
	names, err := secrets.Names()
	if err != nil || !slices.Equal(names, []string{"key", "odd", "port"}) {
		t.Errorf("the names are %v, %v", names, err)
	}
}

func TestSecretsCannotLeak(t *testing.T) {
	t.Setenv("BUCKETLINE_SECRET_KEY", "glacer")
	const head = "name: a\ncontext: {k: '${secret|key}'}\ninput: {s3: {bucket-name: b}}\n"
	for _, text := range []string{
		head + "output: {s3: {bucket-name: b, object-name: {name: '${secret|key}'}}}",
		head + "output: print\nactions: [{add: {output-fields: {a: 'x{{k}}'}}}]",
		head + "output: print\ndescription: {{k}}",
		withInput("bucket-name: b", "extra: {'${secret|key}': 1}"),
		withInput("bucket-name: b", "retry: {retries: ${secret|key}}"),
		withInput("bucket-name: b", "ca-file: ${secret|key}"),
		withInput("bucket-name: b", "port: ${secret|key}"),
		withInput("bucket-name: b", "class: ${secret|key}"),
	} {
		_, err := load(text)
		if err == nil || !strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "glac") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngave %v", text, err)
		}
	}
}

func TestMissingSecret(t *testing.T) {
	text := withInput("bucket-name: b", "port: ${secret|no.such-one}")
	_, err := load(text)
	if !errors.As(err, new(*job.MissingSecretError)) {
		t.Fatal(err)
	}
	equal(t, err.Error(), `job.yaml:6:5: the secret "no.such-one" is not set; set BUCKETLINE_SECRET_NO_SUCH_ONE, or put it in a file of that name in the --secrets folder`)
	if _, err := job.Load(t.Context(), job.Source{Text: []byte(text)}, plugins, job.Secrets{Elsewhere: true}); err != nil {
		t.Error(err)
	}
}

func TestLiteralSecret(t *testing.T) {
	j := mustLoad(t, withInput("bucket-name: b", "secret-key: {{k}}"), "k=long-password")
	equal(t, string(j.Input.PluginOptions), `{"bucket-name":"b","secret-key":"long-password"}`)
	equal(t, j.LiteralSecrets[0].Path, "input.s3.secret-key")
	equal(t, j.Redact("long-password"), "[secret]")
}

func TestCredentialInAURL(t *testing.T) {
	for url, stored := range map[string]string{
		"sftp://ann:long-password@host/": "sftp://ann:@host/",
		"nats://long-password@host":      "nats://@host",
		"sftp://ann@host/":               "sftp://ann@host/",
	} {
		j := mustLoad(t, "name: a\ninput: {s3: {bucket-name: b}}\noutput: {s3: {bucket-name: '"+url+"'}}")
		equal(t, string(j.Outputs[0].PluginOptions), `{"bucket-name":"`+url+`"}`)
		equal(t, string(j.Outputs[0].StorableOptions), `{"bucket-name":"`+stored+`"}`)
		if refused := len(j.LiteralSecrets) > 0; refused != (url != stored) {
			t.Errorf("%s gives the literal secrets %v", url, j.LiteralSecrets)
		}
	}
}

func TestFilesAndPaths(t *testing.T) {
	source := job.Source{Text: []byte(withInput("bucket-name: b", "ca-file: tls/ca.pem", "path: ../logs")), Dir: "/srv/jobs"}
	source.File = func(path string) (string, error) { return "/cache/" + path, nil }
	j, err := job.Load(t.Context(), source, plugins, job.Secrets{})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(j.Input.PluginOptions), `{"bucket-name":"b","ca-file":"/cache/tls/ca.pem","path":"/srv/logs"}`)
	equal(t, strings.Join(j.Files, " "), "tls/ca.pem")
}

func TestDigest(t *testing.T) {
	digest := func(secret string, options ...string) string {
		t.Setenv("BUCKETLINE_SECRET_KEY", secret)
		return mustLoad(t, withInput(options...)).Input.Digest
	}
	first := digest("a", "bucket-name: b", "version-id: ${secret|key}", "secret-key: old")
	equal(t, digest("b", "secret-key: new", "version-id: ${secret|key}", "bucket-name: 'b' # the same"), first)
	if digest("a", "bucket-name: b", "version-id: ${secret|key}", "secret-key: old", "object-names: [x]") == first {
		t.Error("a host option does not change the digest")
	}
}
