package batch

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Owns reports whether this layout could have written the key. Any text fits where
// the key takes an event's, so see [Layout.Distinct] before trusting a yes.
func (l *Layout) Owns(key string) bool {
	return l.writesObjects() && l.key.shape.MatchString(key)
}

// Distinct reports whether [Layout.Owns] tells this layout's keys from all others:
// they hold a GUID, or there is just one, or the layout writes none.
func (l *Layout) Distinct() bool {
	varies := func(p keyPart) bool { return p.kind != constantPart || strings.ContainsAny(p.text, marks) }
	return !l.Literal() || !slices.ContainsFunc(l.key.parts, varies)
}

// Prefix returns the constant start of every key.
func (l *Layout) Prefix() string {
	if len(l.key.parts) == 0 || l.key.parts[0].kind != constantPart {
		return ""
	}
	prefix := string(l.key.join([]byte(l.key.parts[0].text), 0))
	if i := strings.IndexAny(prefix, marks); i >= 0 {
		return prefix[:i]
	}
	return prefix
}

// pattern returns a regular expression for the template's keys.
func (k *keyTemplate) pattern() string {
	p := patternBuilder{key: k, afterSlash: true}
	for _, part := range k.parts {
		switch part.kind {
		case constantPart:
			p.constant(part.text)
		case partitionPart:
			for i, unit := range partitionUnits[:part.depth] {
				if i > 0 {
					p.constant("/")
				}
				p.shaped(fmt.Sprintf(`%s=\d{%d}`, unit.name, unit.digits))
			}
		case sourceEndingPart:
			p.shaped(`(?:\.[^/]*)?`)
		default:
			if format, ok := strings.CutPrefix(part.text, "${time|"); ok && !strings.Contains(format, "||") {
				p.time(strings.TrimSuffix(format, "}"))
			} else {
				p.anything = true
			}
		}
	}
	p.shaped("$")
	return "^" + p.pattern
}

// A patternBuilder follows keyTemplate.join in what it does to slashes.
type patternBuilder struct {
	key        *keyTemplate
	pattern    string
	afterSlash bool
	// anything says that any text, or none, follows the pattern so far.
	anything bool
}

func (p *patternBuilder) constant(text string) {
	if rest := strings.TrimLeft(text, "/"); rest != text {
		switch {
		case p.afterSlash && p.anything:
			text, p.pattern, p.anything = rest, p.pattern+`(?:.*/)?`, false
		case p.afterSlash:
			text = rest
		case p.anything:
			text = "/" + rest
		}
	}
	if text == "" {
		return
	}
	for p.key.unique && strings.Contains(text, "//") {
		text = strings.ReplaceAll(text, "//", "/")
	}
	p.shaped(strings.NewReplacer(guidMark, p.key.guids.pattern(), batchMark, `\d+`, schemaMark, `\d+`).Replace(regexp.QuoteMeta(text)))
	p.afterSlash = strings.HasSuffix(text, "/")
}

// shaped adds a pattern whose text neither starts nor ends with a slash.
func (p *patternBuilder) shaped(pattern string) {
	if p.anything {
		p.pattern += ".*"
	}
	p.pattern, p.afterSlash, p.anything = p.pattern+pattern, false, false
}

// time adds what ${time|format} gives.
func (p *patternBuilder) time(format string) {
	switch {
	case strings.Contains(format, "%"):
	case strings.HasSuffix(format, "_time_secs"):
		p.shaped(`-?\d+`)
		return
	default:
		p.anything = true
		return
	}
	for _, token := range regexp.MustCompile(`%[-_0^#:]*\d*[EO]?.?|[^%]+`).FindAllString(format, -1) {
		switch token {
		case "%Y":
			p.shaped(`\d{4}`)
		case "%y", "%m", "%d", "%H", "%M", "%S":
			p.shaped(`\d\d`)
		case "%F":
			p.shaped(`\d{4}-\d\d-\d\d`)
		case "%j", "%s":
			p.shaped(`-?\d+`)
		default:
			if token[0] == '%' {
				p.anything = true
			} else {
				p.constant(token)
			}
		}
	}
}
