package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/bucketline/bucketline/internal/corpus"
	"github.com/bucketline/bucketline/internal/e2e"
)

func TestFromAnEmptyConsoleToDeliveredObjects(t *testing.T) {
	b, r := newBrowser(t), newRig(t)
	raw, clean := r.bucket("raw"), r.bucket("clean")
	wanted := 0
	arrives := func(n int) {
		const events = 200
		raw.Put(fmt.Sprintf("logs/web/%02d.jsonl.gz", n), corpus.Gzip(corpus.WebLogs(1, n*events, events)))
		for id := n * events; id < (n+1)*events; id++ {
			if corpus.NewWebLog(1, id).Level != "debug" {
				wanted++
			}
		}
	}
	for n := range 3 {
		arrives(n)
	}
	raw.Put("logs/web/notes.txt", []byte("not a log\n"))
	raw.Put("logs/audit/00.jsonl.gz", corpus.Gzip([]byte("{}\n")))
	raw.Put("exports/all.csv", []byte("a\n1\n"))

	b.open(r.serve().link)
	b.see("main", "No jobs yet", "1 worker")
	if address := evaluate[string](b, "location.href"); strings.Contains(address, r.token) {
		t.Errorf("the address still holds the token: %s", address)
	}
	b.look("home-empty")

	b.press("New job")
	b.see("[data-step=output] .count", "1")
	b.fill("name", "s3-import")
	b.look("editor-new")

	b.click("[data-step=input]", "")
	b.fill("endpoint", r.server.Endpoint)
	b.fill("bucket-name", "ra")
	b.choose("raw")
	b.fill("object-names.0", "l")
	b.choose("logs/")
	b.see("[role=option]", "logs/audit/", "logs/web/")
	b.shoot("editor-browse")
	b.click("[role=option]", "logs/web/")
	b.see("[role=option]", "logs/web/02.jsonl.gz")
	b.keys(kb.Escape)
	b.fill("include-regex.0", `(\.gz$`)
	b.see("[data-option=include-regex] [role=alert]", "missing closing )")
	b.look("editor-problem")
	b.fill("include-regex.0", `\.gz$`)

	b.seeNo("[data-step=input] .count", "1")
	b.press("Run & Trace")
	b.see(".trace", "Without the output", "line 1 written")
	b.click("[aria-label='Close the trace']", "")

	b.click("[aria-label='Add action']", "")
	b.look("editor-add")
	b.click("[data-kind='action.filter']", "")
	b.fill("condition", `level != "debug"`)
	b.click("[aria-label='Add action']", "")
	b.click("[data-kind='action.remove']", "")
	b.fill("fields.0", "user.email")
	b.click("[aria-label='Add action']", "")
	b.click("[data-kind='action.add']", "")
	b.click("[id='option.output-fields:key.0']", "")
	b.keys("env" + kb.Tab + "prod")

	b.click("[data-step=output]", "")
	b.fill("endpoint", r.server.Endpoint)
	b.fill("bucket-name", "cl")
	b.choose("clean")
	b.fill("access-key", "acc")
	b.choose("s3-access")
	b.fill("secret-key", "sec")
	b.choose("s3-secret")
	b.fill("object-name.name", "web")
	b.pick(field("preprocessors.0"), "gzip")
	b.see("header .badge", "Valid")
	b.shoot("editor-output")
	if want := fmt.Sprintf(builtJob, r.server.Endpoint); b.yaml() != want {
		t.Fatalf("the forms made\n%s\nwant\n%s", b.yaml(), want)
	}

	b.click("[data-step='actions.0']", "")
	b.control(kb.Enter)
	b.see(".objects", "3 chosen", "1 skipped: excluded by regex", "gzip → JSON")
	b.see(".journey", "− user.email", `+ env: "prod"`, "s3://clean/web/{guid}.jsonl.gz")
	b.see(".trace", "Nothing was written")
	b.look("editor-trace")
	b.click(".picker button", "dropped")
	b.see(".journey", `level is "debug"`)
	if written := clean.Objects(""); len(written) > 0 {
		t.Fatalf("the trace wrote %d objects", len(written))
	}

	b.press("Stage")
	b.see(".notice", "Revision 1 is staged")
	if s := r.status("s3-import"); s.Live != 0 || s.Staged != 1 {
		t.Fatalf("after staging: %+v", s)
	}
	b.press("Deploy")
	b.see("main", "No runs yet")
	b.look("job-empty")

	b.press("Run now")
	b.see("[aria-label=Runs] tbody tr:first-child", "Delivered", "3 read", "1 excluded by regex")
	arrives(3)
	b.press("Run now")
	b.see("[aria-label=Runs] tbody tr:first-child", "Delivered", "1 read", "3 already delivered")
	b.see(".graph strong", fmt.Sprint(wanted))
	b.look("job-delivered")

	if got, err := e2e.Values(clean, "web/", "env"); err != nil || len(got) != wanted {
		t.Errorf("the bucket holds %d events, want %d (%v)", len(got), wanted, err)
	}
	b.press("Bucketline")
	b.see("[aria-label=Jobs]", "s3-import", "1 object read")
	b.see(".graph strong", fmt.Sprint(wanted))
}

const builtJob = `name: s3-import
input:
  s3:
    endpoint: %s
    bucket-name: raw
    object-names:
      - logs/web/
    include-regex:
      - \.gz$
actions:
  - filter:
      condition: level != "debug"
  - remove:
      fields:
        - user.email
  - add:
      output-fields:
        env: prod
output:
  s3:
    endpoint: %[1]s
    bucket-name: clean
    access-key: ${secret|s3-access}
    secret-key: ${secret|s3-secret}
    object-name:
      name: web
    preprocessors:
      - gzip
`
