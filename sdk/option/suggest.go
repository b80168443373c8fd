package option

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `did you mean "name"?` for the known name that is closest to
// word, or "" if none is close.
func Suggest(word string, known []string) string {
	const longest = 100
	if word == "" || len(word) > longest {
		return ""
	}
	word = strings.ReplaceAll(strings.ToLower(word), "_", "-")
	best, least := "", min(max(len(word)/3, 1), 3)+1
	for _, name := range known {
		if d := distance(word, strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	if best == "" {
		// Half a name: "bucket" for "bucket-name".
		i := slices.IndexFunc(known, func(name string) bool {
			return len(word) >= 3 && (strings.HasPrefix(name, word) || strings.HasSuffix(name, "-"+word))
		})
		if i < 0 {
			return ""
		}
		best = known[i]
	}
	return fmt.Sprintf("did you mean %q?", best)
}

// distance counts edits, and two swapped letters as one.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return d
}

// alternatives lists names as "a, b or c".
func alternatives(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}
