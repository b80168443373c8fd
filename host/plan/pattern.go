package plan

import (
	"slices"
	"strings"
)

// wildcard stands for ${any} in a pattern. It is not UTF-8, so no key or name holds it.
const wildcard = "\xff"

// A pattern is a prefix in which each wildcard stands for one or more characters other than "/".
type pattern string

// matches reports whether a key starts with the pattern.
func (p pattern) matches(key string) bool {
	for {
		segment, rest, closed := strings.Cut(string(p), "/")
		name, below, isFolder := strings.Cut(key, "/")
		if !closed {
			return matchSegment(segment, name, false)
		}
		if !isFolder || !matchSegment(segment, name, true) {
			return false
		}
		p, key = pattern(rest), below
	}
}

// matchSegment matches one path segment, whole or at its start.
func matchSegment(segment, name string, whole bool) bool {
	first, rest, wild := strings.Cut(segment, wildcard)
	name, ok := strings.CutPrefix(name, first)
	for ok && wild {
		var literal string
		if literal, rest, wild = strings.Cut(rest, wildcard); name == "" {
			return false
		}
		if !wild && whole {
			return strings.HasSuffix(name[1:], literal)
		}
		_, name, ok = strings.Cut(name[1:], literal)
	}
	return ok && (!whole || name == "")
}

// fixed is the pattern up to its first wildcard.
func (p pattern) fixed() string {
	start, _, _ := strings.Cut(string(p), wildcard)
	return start
}

// split cuts the pattern after the folder that holds its first wildcard. It is not
// ok when there is no such folder, and so nothing to prune by.
func (p pattern) split() (folder, rest pattern, ok bool) {
	start := len(p.fixed())
	slash := strings.Index(string(p[start:]), "/")
	if slash < 0 {
		return "", "", false
	}
	return p[:start+slash+1], p[start+slash+1:], true
}

// distinct drops the patterns that a plain prefix among them covers.
func distinct(patterns []pattern) []pattern {
	var kept []pattern
	var prefix *pattern
	for _, p := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		if prefix != nil && strings.HasPrefix(string(p), string(*prefix)) {
			continue
		}
		if kept = append(kept, p); p.fixed() == string(p) {
			prefix = &p
		}
	}
	return kept
}
