package plan

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bucketline/bucketline/host/ledger"
)

func TestATriggersNamesChooseExactlyTheJobsKeysUnderThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfNDistinct(rapid.StringMatching(`([ab]{1,2}/){0,3}[ab]{1,3}`), 20, 60, rapid.ID).Draw(t, "keys")
		name := rapid.StringMatching(`([ab*]{1,2}/){0,2}[ab*]{0,2}`).Draw(t, "name")
		scope := everything
		scope.Names = rapid.SliceOfN(rapid.StringMatching(`([ab]{1,2}/){0,2}[ab]{0,2}`), 1, 2).Draw(t, "prefixes")
		options := `{"object-names": "` + strings.ReplaceAll(name, "*", "${any}") + `"}`
		got := newNotebook().plan(t, options, Job{Source: storeOf(keys...)}, scope).planned()
		expectKeys(t, "planned", got, slices.DeleteFunc(keys, func(key string) bool {
			return !matchesByRegexp(name, key) || !slices.ContainsFunc(scope.Names, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})...)
	})
}

func TestATriggerStaysInsideTheJob(t *testing.T) {
	planner := newPlanner(t, `{"object-names": ["logs/${any}/web/", "day/${time|%Y/%m}/"], "maximum-age": "1d"}`, Job{})
	for name, inside := range map[string]bool{
		"logs/": true, "logs/eu/web/a": true, "day/2020/01/a": true,
		"": false, "log": false, "logs/eu/db/": false, "logs/../web/": false, "other/": false,
	} {
		scope := everything
		scope.Names = []string{name}
		if err := planner.CheckScope(scope); (err == nil) != inside {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestANarrowRunForgetsNoFailureBesideIt(t *testing.T) {
	for _, scope := range []Scope{{Names: []string{"a/1"}}, {Keys: []string{"a/1"}}} {
		s, n := storeOf("a/1", "a/12", "a/2"), newNotebook()
		n.knowFailure(s.objects[1], ledger.Broken)
		n.knowFailure(s.objects[2], ledger.Broken)
		n.plan(t, `{"object-names": "a/"}`, Job{Source: s}, scope)
		expectKeys(t, "planned", n.planned(), "a/1")
		expectKeys(t, "forgotten", n.forgotten)
	}
}
