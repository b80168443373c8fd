package plan

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// matchesByRegexp says what a pattern means, with * for its wildcard.
func matchesByRegexp(text, key string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, "[^/]+")).MatchString(key)
}

func FuzzPattern(f *testing.F) {
	for _, text := range []string{"", "a/*/b", "*", "a*b*b/", "**/", "id=*/"} {
		for _, key := range []string{"a/x/b1", "a//b", "abbbb/", "ab/", "id=/", "id=7/a"} {
			f.Add(text, key)
		}
	}
	f.Fuzz(func(t *testing.T, text, key string) {
		// Adjacent wildcards could share the bytes of one character, which no regexp does.
		if !utf8.ValidString(text) || !utf8.ValidString(key) || strings.Contains(text, "**") && len(key) > utf8.RuneCountInString(key) {
			t.Skip()
		}
		if got := pattern(strings.ReplaceAll(text, "*", wildcard)).matches(key); got != matchesByRegexp(text, key) {
			t.Errorf("%q on %q: got %t", text, key, got)
		}
	})
}

func TestPruningFindsWhatAWholeListingWouldEachOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfNDistinct(rapid.StringMatching(`([ab]{0,2}/){0,3}[ab]{1,2}`), 5, 40, rapid.ID).Draw(t, "keys")
		texts := rapid.SliceOfN(rapid.StringMatching(`([ab*]{0,2}/){0,2}[ab*]{0,2}`), 1, 4).Draw(t, "names")
		names, _ := json.Marshal(texts)
		options := `{"object-names": ` + strings.ReplaceAll(string(names), "*", "${any}") + `}`
		got := newNotebook().plan(t, options, Job{Source: storeOf(keys...)}, everything).planned()
		expectKeys(t, "planned", got, slices.DeleteFunc(keys, func(key string) bool {
			return !slices.ContainsFunc(texts, func(text string) bool { return matchesByRegexp(text, key) })
		})...)
	})
}

func TestOverlappingPrefixesAreListedOnce(t *testing.T) {
	s := storeOf()
	newNotebook().plan(t, `{"object-names": ["a/b", "a/", "a/${any}/c", "ab", "a/"]}`, Job{Source: s}, everything)
	expectKeys(t, "listed", s.listed, "a/", "ab")
}
