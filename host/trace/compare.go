package trace

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/bucketline/bucketline/host/event"
)

// A difference hears of a field that is not the same in two events.
type difference func(path string, kind ChangeKind, before, after event.Value)

// compare names the deepest fields that differ. An array whose length has changed
// differs as a whole, since its elements cannot be paired.
func compare(before, after event.Value, path string, differs difference) {
	switch a, b := before.Kind(), after.Kind(); {
	case a == event.Missing && b == event.Missing:
	case a == event.Missing:
		differs(path, Added, before, after)
	case b == event.Missing:
		differs(path, Removed, before, after)
	case a == event.Object && b == event.Object:
		compareMembers(before, after, path, differs)
	case a == event.Array && b == event.Array && before.Len() == after.Len():
		later := slices.Collect(after.Elements())
		for i, element := range slices.Collect(before.Elements()) {
			compare(element, later[i], path+"["+strconv.Itoa(i)+"]", differs)
		}
	case a != b || !bytes.Equal(before.Text(), after.Text()):
		differs(path, Replaced, before, after)
	}
}

func compareMembers(before, after event.Value, path string, differs difference) {
	var names []string
	pairs := map[string][2]event.Value{}
	for side, object := range []event.Value{before, after} {
		for name, value := range object.Members() {
			pair, met := pairs[string(name)]
			if !met {
				names = append(names, string(name))
			}
			pair[side] = value
			pairs[string(name)] = pair
		}
	}
	for _, name := range names {
		member := event.Field(name).String()
		if path != "" && !strings.HasPrefix(member, "[") {
			member = "." + member
		}
		compare(pairs[name][0], pairs[name][1], path+member, differs)
	}
}
