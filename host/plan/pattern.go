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

func asPatterns(names []string) []pattern {
	patterns := make([]pattern, len(names))
	for i, name := range names {
		patterns[i] = pattern(name)
	}
	return patterns
}

// covers reports whether a key lies under the pattern or, if exact, is all of it.
func (p pattern) covers(key string, exact bool) bool {
	if exact {
		return (p + "/").matches(key+"/") && strings.Count(key, "/") == strings.Count(string(p), "/")
	}
	return p.matches(key)
}

// narrow gives a pattern for the keys that lie under both p and a prefix. It may cover more.
func (p pattern) narrow(prefix string) (narrowed pattern, meets bool) {
	if p.matches(prefix) {
		return pattern(prefix), true
	}
	for {
		segment, rest, closed := strings.Cut(string(p), "/")
		name, below, isFolder := strings.Cut(prefix, "/")
		if !isFolder {
			start := pattern(segment).fixed()
			return narrowed + p, strings.HasPrefix(start, name) || start != segment && strings.HasPrefix(name, start)
		}
		if !closed || !matchSegment(segment, name, true) {
			return "", false
		}
		narrowed, p, prefix = narrowed+pattern(name+"/"), pattern(rest), below
	}
}
