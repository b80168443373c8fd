package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/bucketline/bucketline/host/control"
	"github.com/bucketline/bucketline/host/deploy"
	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

const writtenByHand = `# Who to ask: the data team.
name: by-hand
context:
  account: 012345678901 # keep the zero
input:
  s3:
    bucket-name: {{bucket}}
    object-names: in/ # one prefix
    timestamp-mode: last-modified
actions:
  # Noise first.
  - filter: {condition: 'level != "debug"'}
  # Then the stamp.
  - add: {output-fields: {account: {{account}}, app: ${app}}}
output: print
`

const editedInForms = `# Who to ask: the data team.
name: by-hand
context:
  account: 012345678901 # keep the zero
input:
  s3:
    bucket-name: {{bucket}}
    object-names:
      - logs/ # one prefix
      - more/
    timestamp-mode:
      object-name-pattern: (?P<Y>\d{4})
actions:
  # Then the stamp.
  - add: {output-fields: {owner: {{account}}, app: ${app}}}
  # Noise first.
  - filter: {condition: 'level != "debug"'}
output: print
`

func TestFormsAndTextStayInStep(t *testing.T) {
	b, r := newBrowser(t), newRig(t).serve()
	r.deploy(writtenByHand, "--set", "bucket="+r.store.Bucket.Name)
	b.open(r.link)
	b.press("by-hand")
	b.press("Edit")
	b.see("header .badge", "Valid")
	if b.yaml() != writtenByHand {
		t.Fatalf("opening the job changed it to\n%s", b.yaml())
	}

	b.fill("object-names.0", "logs/"+kb.Escape)
	b.fill("object-names.1", "more/"+kb.Escape)
	b.pick(field("timestamp-mode"), "object")
	b.fill("timestamp-mode.object-name-pattern", `(?P<Y>\d{4})`)
	b.click("[data-step='actions.1']", "")
	b.click("[id='option.output-fields:key.0']", "")
	b.control("a")
	b.keys("owner" + kb.Tab)
	b.click("[aria-label='Move earlier']", "")
	b.see("[data-step='actions.0']", "owner")
	if b.yaml() != editedInForms {
		t.Fatalf("the forms made\n%s\nwant\n%s", b.yaml(), editedInForms)
	}

	b.click(".cm-line", "output: print")
	b.control(kb.End)
	b.keys("tags: [a")
	b.await("the forms to rest", `document.querySelector("[aria-label=Options][inert]")?.textContent.includes("equence end")`)
	b.see("header .badge", "1 problem")
	b.look("editor-broken")
	b.keys("]")
	b.click("[data-step='']", "")
	b.await("the tag in its field", fmt.Sprintf("document.querySelector(%q)?.value === 'a'", field("tags.0")))
	b.look("editor-settings")

	// The draft outlives the page, and someone else deploys meanwhile.
	r.deploy(writtenByHand+"description: theirs\n", "--set", "bucket="+r.store.Bucket.Name)
	b.open(r.base + "#/edit/by-hand")
	b.see(".notice", "older than revision 2")
	b.press("Deploy")
	b.see("dialog", "has been changed meanwhile")
	b.press("Deploy anyway")
	b.see(".tag", "a")
	stored := decode[deploy.Revision](r.call("GET api/jobs/by-hand/revisions/3", nil))
	if stored.Text != editedInForms+"tags: [a]" || stored.Set["bucket"] != r.store.Bucket.Name {
		t.Errorf("revision 3 is %+v", stored)
	}
}

func TestStepsByKeyboardAlone(t *testing.T) {
	b, r, downloads := newBrowser(t), newRig(t).serve(), t.TempDir()
	b.downloadTo(downloads)
	b.open(r.link)
	b.tabTo("New job")
	b.tabTo("Add output")
	b.tabTo("print")
	b.see("[data-step='output.1']", "print")
	b.tabTo("Add output")
	b.tabTo("A dead letter")
	b.tabTo("file")
	b.see("[data-step=dead-letter]", "file")
	b.tabTo("s3 output")
	b.tabTo("Remove the step")
	const want = "name: new-job\ninput:\n  s3: {}\noutput:\n  - print: {}\ndead-letter:\n  file: {}\n"
	if b.seeNo("[data-step]", "s3 output"); b.yaml() != want {
		t.Fatalf("the steps made\n%s", b.yaml())
	}
	b.control("s")
	e2e.Await(t, "the saved file", func() bool {
		saved, _ := os.ReadFile(filepath.Join(downloads, "new-job.yaml"))
		return string(saved) == want
	})
	b.tabTo("Discard")
	b.see("dialog", "Discard the draft?")
	b.tabTo("Discard")
	b.see("[data-step]", "s3 output")
}

func TestShowingEveryFormLeavesTheExamplesAsTheyAre(t *testing.T) {
	b, r := newBrowser(t), newRig(t).serve()
	examples, err := filepath.Abs("../../docs/examples")
	e2e.Must(t, err)
	b.open(r.link)
	for name, flags := range map[string][]string{"cloudtrail": nil, "flow-logs": nil, "alb": {"--set", "splunk=" + r.server.Endpoint}} {
		stage := append([]string{"deploy", filepath.Join(examples, name+".yaml"), "--stage", "--json"}, flags...)
		var staged control.Change
		e2e.Must(t, json.Unmarshal([]byte(r.home.Run(stage...).Expect(0).Stdout), &staged))
		b.open(r.base + "#/edit/" + staged.Job)
		b.see("header .badge", "Valid")
		for _, step := range evaluate[[]string](b, `[...document.querySelectorAll("[data-step]")].map(e => e.dataset.step)`) {
			b.click(fmt.Sprintf("[data-step=%q]", step), "")
			b.see(fmt.Sprintf("[data-step=%q][aria-pressed=true]", step), "")
			b.await("all options", `[...document.querySelectorAll(".link[aria-expanded=false]")].map(e => e.click()).length === 0`)
			b.shoot("example-" + name + "-" + step)
		}
		b.see("main > header", "Revision 1") // and no draft
	}
}

func TestADraftKeepsItsRevisionsValuesAndFiles(t *testing.T) {
	r := newRig(t).serve()
	r.store.Fill("in/", 1, 3)
	table := r.home.File("apps.csv", "app,team\napp-0,blue\n")
	text := r.job("kept", `"{{prefix}}"`, "actions: [{enrich: {lookup-file: apps.csv, match: {field: app}}}]")
	r.deploy(text, "--set", "prefix=in/", "--stage")
	e2e.Must(t, os.Remove(table))

	r.call("POST api/trace", fields{"job": "kept", "text": text}).expect(http.StatusOK, "blue", `{"summary"`)
	r.call("POST api/check", fields{"text": text}).expect(http.StatusOK, "{{prefix}} has no value", "apps.csv")
	r.call("POST api/jobs", fields{"job": "kept", "text": strings.Replace(text, "{{prefix}}", "in/", 1), "latest": 1}).expect(http.StatusOK, `"revision":2`)
	r.call("POST api/jobs", fields{"text": r.job("kept", "in/", ""), "latest": 0}).expect(http.StatusConflict, "exists already")
}

func TestVersionsAreSuggested(t *testing.T) {
	b, r := newBrowser(t), newRig(t).serve()
	e2e.Must(t, r.store.Bucket.EnableVersioning(t.Context()))
	r.store.Put("one.json", []byte(`{"take":"first"}`))
	r.store.Put("one.json", []byte(`{"take":"the second"}`))
	b.open(r.link)
	b.press("New job")
	b.click("[data-step=input]", "")
	b.fill("url", "s3://"+r.store.Bucket.Name+"/o")
	b.choose("one.json")
	b.click("[title*=version-id]", "more")
	b.click(field("version-id"), "")
	b.click("[role=option]", "16 B")
	b.see("header .badge", "1 problem")
	b.press("Run & Trace")
	b.see(".journey", `"first"`)
}

// Under this name, the test's executable is a plugin that the console has never heard of.
const stranger = "bucketline-plugin-ferry"

type ferry struct {
	Harbour string        `json:"harbour" required:"true" doc:"Where the <b>cargo</b> waits."`
	Knots   int           `json:"knots" default:"12" max:"40" doc:"How fast."`
	Deck    string        `json:"deck" enum:"upper,lower" doc:"Which deck."`
	Ticket  option.Secret `json:"ticket" doc:"The ticket."`
}

func (f ferry) List(_ context.Context, _ sdk.Query, page func([]sdk.Object) error) error {
	return page([]sdk.Object{{Key: f.Harbour + "/crate", Size: 3, ETag: "1"}})
}

func (ferry) Read(context.Context, sdk.Object, int64) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader("{}\n")), nil
}

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == stranger {
		open := func(_ context.Context, f ferry) (ferry, error) { return f, nil }
		sdk.Serve(sdk.Plugin{Name: "ferry", Summary: "Crates from a harbour.", Input: sdk.SourceInput(open)})
		return
	}
	os.Exit(m.Run())
}

func TestAThirdPartyPluginGetsAForm(t *testing.T) {
	b, plugins := newBrowser(t), t.TempDir()
	self, err := os.Executable()
	e2e.Must(t, err)
	e2e.Must(t, os.Symlink(self, filepath.Join(plugins, stranger)))
	b.open(newRig(t).serve("--plugins", plugins).link)
	b.press("New job")
	b.click("[data-step=input]", "")
	b.pick("[aria-label='Kind of input']", "ferry")
	b.see("[data-option=harbour]", "Where the <b>cargo</b> waits.", "required")
	b.fill("harbour", "oslo")
	b.fill("knots", "41")
	b.see("[data-option=knots] [role=alert]", "40")
	b.look("editor-third-party")
	b.fill("knots", "20")
	b.pick(field("deck"), "lower")
	b.click(field("object-names.0"), "")
	b.choose("oslo/crate")
	b.see(".cm-content", "knots: 20", "deck: lower", "- oslo/crate")
}

func TestABrokenPluginLeavesTheEditorTheOthers(t *testing.T) {
	r := newRig(t)
	broken := r.home.File("plugins/bucketline-plugin-broken", "#!/bin/sh\nexit 1\n")
	e2e.Must(t, os.Chmod(broken, 0o700))
	r.serve("--plugins", filepath.Dir(broken))
	r.call("GET api/schema", nil).expect(http.StatusOK, "bucket-name").without(`"broken"`)
	r.worker.AwaitStderr("no form for the plugin broken")
	r.call("POST api/check", fields{"text": r.job("web", "in/", "")}).expect(http.StatusOK, `"problems":[]`)
}
