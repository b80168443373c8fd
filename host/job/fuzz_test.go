package job

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// FuzzParse covers the steps before any schema, many times faster than FuzzLoad.
func FuzzParse(f *testing.F) {
	f.Add("context: {a: [1, x], b: '${secret|k}'}\nc: &c\n  - {{a}}\n  - {? d : !!str 1, <<: [&x {e: ~}, *x]}\n  - >-\n    {{b}} $${secret|k}\nf: *c\n")
	f.Add(`{"a": [1.5e3, "\u00e9{{s}}", null, true]}`)
	f.Fuzz(checkParse)
}

func TestParseAnyMixOfSyntax(t *testing.T) {
	parts := []string{
		"a", "a: ", "b:", "1", " ", "  ", "\n", "\n  ", "\t", "- ", "-", "? ", ":", ",", "[", "]", "{", "}", "&x ", "&", "*x", "*", "<<: ",
		"!!str ", "!", "|", ">-", "'", `"`, `\`, `\u`, `\x`, `\U`, "#", "%", "---", "...", "{{s}}", "${secret|", "~",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 20000 {
		var text strings.Builder
		for range 1 + random.IntN(10) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkParse(t, text.String())
	}
}

func checkParse(t *testing.T, text string) {
	root, fault := parse([]byte(text))
	if fault != nil {
		return
	}
	fillContext(&report{}, root, map[string]string{"s": "${secret|set}"})
	if !json.Valid(root.json()) {
		t.Fatalf("%q gave %s", text, root.json())
	}
}
