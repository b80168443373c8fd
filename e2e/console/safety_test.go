package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/bucketline/bucketline/internal/e2e"
)

const markup = `<img src=x onerror=window.breached=1><b>bold`

func TestMarkupStaysText(t *testing.T) {
	b, r := newBrowser(t), newRig(t).serve()
	const unmasked = "card 4111"
	r.store.Put("in/a"+markup+".jsonl", fmt.Appendf(nil, "{%q:%[1]q}\n{\"broken\": %s %s\n{}\n", markup, unmasked, markup))
	r.store.Put("in/b"+markup+".gz", e2e.Gzip([]byte(strings.Repeat("{}\n", 1000)))[:30])
	r.deploy(r.job("odd", "in/", fmt.Sprintf("description: %q\ntags: [%[1]q]\n", markup)))
	r.run("odd", nil)
	shows := func(selector string) {
		t.Helper()
		b.see(selector, markup)
		if evaluate[bool](b, `Boolean(window.breached || document.querySelector("main img"))`) {
			t.Fatalf("markup became an element, by %s", selector)
		}
	}

	b.open(r.link)
	shows("[aria-label=Jobs]")
	b.see(".graph", "1 object · 0 runs · 1 rejected event")
	b.look("home-failing")
	b.press("odd")
	b.press("1 failed")
	shows("[aria-label=Failures]")
	b.look("job-failures")
	b.press("Retry all")
	b.see(".notice", "try 1 object again")
	b.press("Runs")
	b.see("[aria-label=Runs] tbody tr:nth-child(2)", "Failures")
	b.see("[aria-label=Runs] tbody tr:first-child", "Failures", "1 already delivered")
	b.look("job-failing")

	b.press("Rejects")
	shows("[aria-label=Rejects]")
	b.seeNo("main", unmasked)
	r.call("GET api/jobs/odd/rejects", nil).expect(http.StatusOK, "line 2").without(unmasked)
	b.press("Show events")
	shows("[aria-label=Rejects] pre")
	b.see("main", unmasked)
	b.look("job-rejects")

	b.press("Edit")
	b.click(field("object-names.0"), "")
	shows("[role=option]")
	b.keys(kb.Escape)
	b.press("Run & Trace")
	shows(".journey")
	shows(".objects")
	b.look("editor-trace-failing")
	b.fill("bucket-name", "no-such-bucket"+kb.Escape)
	b.press("run again")
	b.see(".trace [role=alert]", "no-such-bucket")
	b.look("editor-trace-error")

	const inject = `(() => { try { document.body.innerHTML = "<i>"; return "allowed" } catch (e) { return e.name } })()`
	b.tolerate("TrustedHTML")
	if got := evaluate[string](b, inject); got != "TypeError" {
		t.Errorf("turning text into markup is %s", got)
	}
}

func TestThePageNeedsTheTokenAndItsOwnOrigin(t *testing.T) {
	b, r := newBrowser(t), newRig(t).serve()
	r.deploy(r.job("private", "in/", ""))
	b.open(r.base)
	b.see("h1", "Sign in")
	b.click("input", "")
	b.keys("not-the-token-at-all" + kb.Enter)
	b.see("[role=alert]", "not this worker's token")
	b.look("sign-in")
	b.control("a")
	b.keys(r.token + kb.Enter)
	b.see("main", "private")
	b.open(r.base + "#token=of-an-earlier-start")
	b.see("h1", "Sign in")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<title>Elsewhere</title>") }))
	defer other.Close()
	b.open(other.URL)
	b.tolerate("CORS")
	call := fmt.Sprintf(`fetch("%sapi/jobs/private/pause", {method: "POST", headers: {Authorization: "Bearer %s"}}).then(() => "answered", () => "refused")`, r.base, r.token)
	if got := evaluate[string](b, call); got != "refused" || r.status("private").State == "paused" {
		t.Errorf("another origin's call was %s, and the job is %s", got, r.status("private").State)
	}
}

func TestTheAPIChecksTokenHostAndOrigin(t *testing.T) {
	r := newRig(t)
	const token = "a-token-for-the-whole-cluster"
	r.home.Run("serve", "--console-token-file", r.home.File("short", "guess\n")).Expect(2, "at least 16")
	r.serve("--console-token-file", r.home.File("token", token+"\n"), "--console-host", "console.example")
	r.token = token
	r.deploy(r.job("one", "in/", ""))

	for _, request := range []string{"GET api/jobs", "GET api/secrets", "POST api/trace", "DELETE api/jobs/one", "GET api/unknown"} {
		r.call(request, nil, "Authorization", "").expect(http.StatusUnauthorized)
		r.call(request+"?token="+token, nil, "Authorization", "Bearer "+token[1:]).expect(http.StatusUnauthorized)
		r.call(request, nil, "Origin", "http://127.0.0.1:1").expect(http.StatusForbidden, "another origin")
		r.call(request, nil, "Origin", "null").expect(http.StatusForbidden)
		r.call(request, nil, "Sec-Fetch-Site", "same-site").expect(http.StatusForbidden)
		r.call(request, nil, "Host", "rebound.example", "Origin", "http://rebound.example").expect(http.StatusForbidden, "--console-host")
	}
	r.call("GET api/jobs/one", nil, "Host", "console.example", "Origin", "https://console.example").expect(http.StatusOK)
	for _, path := range []string{"healthz", "metrics"} {
		r.call("GET "+path, nil, "Authorization", "", "Host", "probe.example").expect(http.StatusOK)
	}
	page := r.call("GET ", nil).expect(http.StatusOK)
	policy := page.header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || page.header.Get("Referrer-Policy") != "no-referrer" {
		t.Errorf("the page's headers are %v", page.header)
	}
	if strings.Contains(r.worker.Stderr(), token) {
		t.Errorf("the token is in the log:\n%s", r.worker.Stderr())
	}
}

func TestADraftRevealsNoSecret(t *testing.T) {
	const head, tail = "firsthalf0123", "SecondHalf4567"
	r := newRig(t)
	folder := filepath.Dir(r.home.File("vault/key", head+"/"+tail))
	link := filepath.Join(t.TempDir(), "link")
	e2e.Must(t, os.Symlink(folder, link))
	r.serve("--secrets", folder)
	r.call("GET api/secrets", nil).expect(http.StatusOK, `"key"`)

	// Data that happens to hold a secret, which the job does not name.
	r.store.Put("in/"+head+"/"+tail, fmt.Appendf(nil, "{\"pasted\":\"%s/%s\"}\n{%[1]s/%[2]s\n{}\n", head, tail))
	plain := r.job("leak", "in/", "")
	r.call("POST api/trace", fields{"text": plain}).expect(http.StatusOK, "[secret]").without(head, tail)
	r.call("POST api/browse", fields{"text": plain, "section": "input.s3", "prefix": "in/" + head + "/"}).expect(http.StatusOK, "[secret]").without(tail)
	r.deploy(plain)
	r.run("leak", nil)
	r.call("GET api/jobs/leak/rejects?bodies=true", nil).expect(http.StatusOK, "[secret]").without(head, tail)

	draft := func(input, action string) string {
		return fmt.Sprintf("name: leak\ninput: {%s}\nactions: [%s]\noutput: print", input, action)
	}
	store := "s3: {" + r.store.Options() + "}"
	for text, refusal := range map[string]string{
		draft(`s3: {url: "s3://${secret|key}"}`, ""):                                   "[secret]",
		draft(`file: {path: "missing/${secret|key}"}`, ""):                             "[secret]",
		draft(store, `{add: {output-fields: {a: "${secret|key}"}}}`):                   "could reach events",
		draft("file: {path: vault}", ""):                                               "holds secrets",
		draft("file: {path: ., object-names: vault/}", ""):                             "holds secrets",
		draft("file: {path: "+link+"}", ""):                                            "holds secrets",
		draft(store, "{enrich: {lookup-file: "+link+"/key, match: {field: missing}}}"): "holds secrets",
	} {
		if answer := r.call("POST api/trace", fields{"text": text}).without(head, tail); !strings.Contains(answer.body, refusal) {
			t.Errorf("the trace of\n%s\nlacks %q: %s", text, refusal, answer.body)
		}
		r.call("POST api/check", fields{"text": text}).without(head, tail)
		for _, section := range []string{"input.s3", "input.file"} {
			r.call("POST api/browse", fields{"text": text, "section": section}).without(head + "/" + tail)
		}
	}
	asURL := draft(`s3: {url: "s3://${secret|key}"}`, "")
	r.call("POST api/browse", fields{"text": asURL, "section": "input.s3"}).without(head, tail)
	r.deploy(asURL)
	r.run("leak", fields{"id": "cut"})
	e2e.Await(t, "the run's record", func() bool { return r.status("leak").LastRun.Run == "cut" })
	for _, path := range []string{"jobs", "jobs/leak", "jobs/leak/runs", "jobs/leak/runs/cut"} {
		r.call("GET api/"+path, nil).expect(http.StatusOK, "[secret]").without(head, tail)
	}
}
