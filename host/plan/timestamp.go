package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bucketline/bucketline/sdk"
)

// A TimestampMode says where an object's time comes from. The zero value is last-modified.
type TimestampMode struct {
	none    bool
	pattern *regexp.Regexp
	// groups holds the index of the pattern's group for each unit, down to its smallest.
	groups []int
}

// JSONSchema describes the option's three shapes.
func (TimestampMode) JSONSchema() string {
	return `{"anyOf": [{"type": "string", "enum": ["none", "last-modified"]}, {"type": "object", "additionalProperties": false,
		"properties": {"blob-name-pattern": {"type": "string"}, "object-name-pattern": {"type": "string"}}}]}`
}

// UnmarshalJSON reads any of the three.
func (m *TimestampMode) UnmarshalJSON(text []byte) error {
	var name string
	if json.Unmarshal(text, &name) == nil {
		m.none = name == "none"
		return nil
	}
	var patterns map[string]string
	if err := json.Unmarshal(text, &patterns); err != nil || len(patterns) != 1 {
		return errors.New("give none, last-modified or {blob-name-pattern: REGEX}")
	}
	return m.compile(patterns["blob-name-pattern"] + patterns["object-name-pattern"])
}

func (m *TimestampMode) compile(pattern string) (err error) {
	// Jobs arrive with backslashes doubled for a quoting that they are no longer in.
	if m.pattern, err = regexp.Compile(strings.ReplaceAll(pattern, `\\`, `\`)); err != nil {
		return err
	}
	for u, group := range [...]string{year: "Y", month: "m", day: "d", hour: "H", minute: "M", second: "S"} {
		index := m.pattern.SubexpIndex(group)
		if index >= 0 && len(m.groups) < u {
			return fmt.Errorf("the pattern has the group %s but not each larger one of Y, m, d, H, M", group)
		} else if index >= 0 {
			m.groups = append(m.groups, index)
		}
	}
	if len(m.groups) == 0 {
		return errors.New(`the pattern needs at least a group for the year, as in (?P<Y>\d{4})`)
	}
	return nil
}

// period is the time that an object stands for. It is not ok when the key holds no time.
func (m TimestampMode) period(object sdk.Object) (start, end time.Time, ok bool) {
	if m.pattern == nil {
		return object.Modified, object.Modified.Add(1), true
	}
	match := m.pattern.FindStringSubmatch(object.Key)
	if match == nil {
		return start, end, false
	}
	parts := calendar{month: 1, day: 1}
	smallest := unit(-1)
	for u, group := range m.groups {
		if match[group] == "" { // an optional group
			break
		}
		number, err := strconv.Atoi(match[group])
		if err != nil {
			return start, end, false
		}
		if unit(u) == year && len(match[group]) == 2 {
			number += 2000
		}
		parts[u], smallest = number, unit(u)
	}
	if start = parts.time(); smallest < year || calendarOf(start) != parts {
		return start, end, false
	}
	return start, smallest.after(start), true
}
