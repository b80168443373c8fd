package action_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// compile reads actions as a job writes them: a YAML list without its brackets.
func compile(actions string) (*action.Chain, error) {
	if !strings.HasPrefix(strings.TrimSpace(actions), "- ") {
		actions = "[" + actions + "]"
	}
	json, err := yaml.YAMLToJSON([]byte("actions: " + actions))
	if err != nil {
		return nil, err
	}
	job, err := option.Decode[struct {
		Actions []action.Options `json:"actions"`
	}](json)
	if err != nil {
		return nil, err
	}
	return action.Compile(job.Actions)
}

func runner(t testing.TB, actions string) *action.Runner {
	t.Helper()
	chain, err := compile(actions)
	if err != nil {
		t.Fatalf("%s: %v", actions, err)
	}
	return chain.NewRunner()
}

func batchOf(records ...string) *event.Batch {
	b := &event.Batch{Origin: &event.Origin{Key: "logs/a.gz", Run: &event.Run{Now: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)}}}
	for i, record := range records {
		b.Records = append(b.Records, event.Record{Start: len(b.Text), End: len(b.Text) + len(record), Position: event.Position{Line: int64(i + 1)}})
		b.Text = append(b.Text, record...)
	}
	return b
}

// outcome holds a line for each event: its JSON, or "!" and why it was rejected.
type outcome struct {
	lines    []string
	rejected []event.Rejection
}

func (o *outcome) Accept(e *event.Event) { o.lines = append(o.lines, string(e.AppendJSON(nil))) }

func (o *outcome) Reject(r event.Rejection) {
	o.lines, o.rejected = append(o.lines, "!"+r.Reason), append(o.rejected, r)
}

func run(t testing.TB, actions string, in *event.Batch) *outcome {
	t.Helper()
	out := new(outcome)
	counts, err := runner(t, actions).Run(t.Context(), in, out)
	if err != nil || counts.In+counts.Added != counts.Dropped+int64(len(out.lines)) {
		t.Fatalf("%s: %+v for %d events out, %v", actions, counts, len(out.lines), err)
	}
	return out
}

// An example's want has a line for each event. After "!" comes part of a reason.
// No reason may quote the word hunter2.
type example struct{ actions, in, want string }

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, x := range examples {
		got := run(t, x.actions, batchOf(x.in)).lines
		want := strings.FieldsFunc(x.want, func(r rune) bool { return r == '\n' })
		if !slices.EqualFunc(got, want, func(got, want string) bool {
			return got == want || got[0] == '!' && want[0] == '!' && strings.Contains(got, want[1:]) && !strings.Contains(got, "hunter2")
		}) {
			t.Errorf("%s\n  in %s\n got %s\nwant %s", x.actions, x.in, strings.Join(got, "\n"), x.want)
		}
	}
}

func TestRecords(t *testing.T) {
	check(t, []example{
		{``, `{"a":1}{"a":"}{"} {"a":3}`, "{\"a\":1}\n{\"a\":\"}{\"}\n{\"a\":3}"},
		{``, "{\n  \"a\": [\r\n 1.10,\t{ }],\n \"b c\" : \"d e\"\n}\n", `{"a":[1.10,{}],"b c":"d e"}`},
		{``, ` `, ``},
		{``, `{"a":1}{"a":`, "{\"a\":1}\n!byte 5: the text ends early"},
		{``, `{"a":1},"b":"hunter2"}`, `!byte 7: unexpected text after the value`},
		{``, "{\"a\":\"\xff\"}", `!byte 6: invalid UTF-8`},
		{``, `[1]`, `!an array, not an object; set the input's data-field`},
	})
}

func TestOriginIsApplied(t *testing.T) {
	in := batchOf(`[1, 2]`, `"text"`, `{"a":1}`)
	data, _ := event.ParsePath("data.payload")
	in.Origin.DataField, in.Origin.Facts = &data, []event.Fact{{Field: event.Field("key"), JSON: []byte(`"k"`)}}
	in.Rejected = []event.Rejection{{Reason: "too large"}}
	got := run(t, `{remove: {fields: data.payload.a}}`, in).lines
	want := []string{`!too large`, `{"data":{"payload":[1,2]},"key":"k"}`, `{"data":{"payload":"text"},"key":"k"}`, `{"data":{"payload":{}},"key":"k"}`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRejectionHoldsTheTextAsRead(t *testing.T) {
	got := run(t, `{remove: {fields: a}}, {filter: {condition: 'b > 1', description: large ones}}`, batchOf(`{"b":2}`, `{"a": 1, "b": "x"}`, `{"b":3}`)).rejected
	if len(got) != 1 || string(got[0].Text) != `{"a": 1, "b": "x"}` || got[0].Position.Line != 2 ||
		got[0].Reason != "action 2 (filter: large ones): cannot evaluate `b > 1`: cannot order a string against a number" {
		t.Errorf("got %+v", got)
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out outcome
	if _, err := runner(t, ``).Run(ctx, batchOf(`{}`), &out); !errors.Is(err, context.Canceled) || len(out.lines) > 0 {
		t.Errorf("got %v, %v", out.lines, err)
	}
}
