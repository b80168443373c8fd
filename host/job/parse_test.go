package job_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bucketline/bucketline/host/job"
)

func TestWaysOfSaving(t *testing.T) {
	text := withInput("bucket-name: café", "version-id: |", "  a", "  b")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{
		text, "\uFEFF" + text, utf16, strings.ReplaceAll(text, "\n", "\r\n"), "%YAML 1.2\n---\n" + text + "...\n",
		"{\n\t\"name\":\"a\",\n\t\"output\":{\"print\":{}},\n\t\"input\":{\"s3\":{\"bucket-name\":\"caf\\u00e9\",\"version-id\":\"a\\nb\\n\"}}\n}",
	} {
		equal(t, string(mustLoad(t, saved).Input.PluginOptions), `{"bucket-name":"café","version-id":"a\nb\n"}`)
	}
}

func TestLimits(t *testing.T) {
	var aliases, context strings.Builder
	aliases.WriteString("a0: &a0 [x]\n")
	context.WriteString("context:\n  a0: x\n")
	for i := range 40 {
		fmt.Fprintf(&aliases, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		fmt.Fprintf(&context, "  a%d: '{{a%d}}{{a%[2]d}}'\n", i+1, i)
	}
	for want, text := range map[string]string{
		"at most 512 KiB":  strings.Repeat("#", job.MaxSize+1),
		"at most 30000":    strings.Repeat("- a\n", 20000),
		"at most 100 deep": strings.Repeat("[", 5000),
		"the aliases make": aliases.String(),
		"the context make": context.String(),
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func randomText(random *rand.Rand) string {
	parts := []string{"a", "é", "😀", " ", "\t", "\n", `"`, "'", `\`, ": ", " #", "- ", "[", "]", "{ ", "}", ",", "*", "&", "!", "|", "${a}", "null", "012", "<<", "\x01", "\u2028"}
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

func randomValue(random *rand.Rand, depth int) any {
	switch choice := random.IntN(4 + 2*min(depth, 1)); choice {
	case 0:
		return []any{nil, true, false}[random.IntN(3)]
	case 1:
		return random.NormFloat64() * 1e20
	case 4:
		list := []any{}
		for range random.IntN(4) {
			list = append(list, randomValue(random, depth-1))
		}
		return list
	case 5:
		members := map[string]any{}
		for range random.IntN(4) {
			members[randomText(random)] = randomValue(random, depth-1)
		}
		return members
	}
	return randomText(random)
}

// Any JSON value, and any text given with --set, reaches a plugin unchanged.
func TestValuesSurvive(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 150 {
		value, set := randomValue(random, 3), randomText(random)
		document := map[string]any{"name": "a", "output": "print", "input": map[string]any{
			"s3": map[string]any{"bucket-name": "<{{x}}>", "extra": value},
		}}
		text, err := json.Marshal(document)
		if i%2 == 0 {
			text, err = json.MarshalIndent(document, "", "\t")
		}
		if err != nil {
			t.Fatal(err)
		}
		j, err := load(string(text), "x="+set)
		if err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
		var got map[string]any
		if err := json.Unmarshal(j.Input.PluginOptions, &got); err != nil || !reflect.DeepEqual(got["extra"], value) || got["bucket-name"] != "<"+set+">" {
			t.Fatalf("%s\nwith %q gave %s, %v", text, set, j.Input.PluginOptions, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	const secret = "kq7-vz2-xj9"
	f.Setenv("BUCKETLINE_SECRET_S3_SECRET", secret)
	f.Add(fullJob)
	f.Add(withInput("bucket-name: {{a}}", "port: ${secret|s3-secret}", "extra: {? a : !!str 1, <<: [&x {b: ~}, *x]}") + "context: {a: [1]}")
	f.Fuzz(func(t *testing.T, text string) {
		j, err := load(text)
		var problems *job.Problems
		switch {
		case err == nil && (!json.Valid(j.Input.PluginOptions) || j.Input.Decoder == nil || j.Actions == nil || len(j.Outputs) == 0):
			t.Fatalf("the job is incomplete: %+v", j)
		case err == nil:
		case !errors.As(err, &problems) || problems.List[0].Line < 1:
			t.Fatalf("the error has no place: %v", err)
		case strings.Contains(err.Error(), secret) && !strings.Contains(text, secret):
			t.Fatalf("the secret is in %v", err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	b.Setenv("BUCKETLINE_SECRET_S3_SECRET", "hunter2")
	for b.Loop() {
		if _, err := load(fullJob); err != nil {
			b.Fatal(err)
		}
	}
}
