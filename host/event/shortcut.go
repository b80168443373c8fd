package event

import (
	"bytes"
	"net/netip"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// A test decides a condition straight from the event's text, several times faster
// than expr-lang's machine and with no allocation. Tests exist for fields set
// against literals, and for and, or and not of those. On any value that could be
// an error they are undecided, and the machine has the last word.
type test func(scope Value) answer

type answer uint8

const (
	no answer = iota
	yes
	undecided
)

func answerOf(b bool) answer {
	if b {
		return yes
	}
	return no
}

// test is the test for a node, or nil if it has none.
func (f fieldNodes) test(n ast.Node) test {
	if _, ok := f[n]; ok {
		return f.testField(n, func(v subject) answer {
			if v.kind > Bool {
				return undecided
			}
			return answerOf(v.Bool())
		})
	}
	switch n := n.(type) {
	case *ast.UnaryNode:
		if inner := f.test(n.Node); inner != nil && (n.Operator == "!" || n.Operator == "not") {
			return func(scope Value) answer { return [...]answer{no: yes, yes: no, undecided: undecided}[inner(scope)] }
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "&&", "and":
			return either(f.test(n.Left), yes, f.test(n.Right))
		case "||", "or":
			return either(f.test(n.Left), no, f.test(n.Right))
		}
		return f.testField(n.Left, checkAgainst(n.Operator, n.Right))
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok && callee.Value == "cidr" {
			return f.testField(n.Arguments[0], checkRanges(itemsOf(n.Arguments[1])))
		}
	}
	return nil
}

// either asks right only when left gives the open answer.
func either(left test, open answer, right test) test {
	if left == nil || right == nil {
		return nil
	}
	return func(scope Value) answer {
		if first := left(scope); first != open {
			return first
		}
		return right(scope)
	}
}

// A subject is a field under test. text is set for a string.
type subject struct {
	Value
	kind Kind
	text []byte
}

type check func(subject) answer

// testField applies a check to a field, or to lower(field).
func (f fieldNodes) testField(n ast.Node, check check) test {
	builtin, lower := n.(*ast.BuiltinNode)
	if lower = lower && builtin.Name == "lower" && len(builtin.Arguments) == 1; lower {
		n = builtin.Arguments[0]
	}
	path, ok := f[n]
	if !ok || check == nil {
		return nil
	}
	return func(scope Value) answer {
		v := subject{Value: scope.lookUp(path)}
		switch v.kind = v.Kind(); {
		case v.kind == String && lower:
			var ascii bool
			if v.text, ascii = v.lowerASCII(); !ascii {
				return undecided
			}
		case v.kind == String:
			v.text = v.Text()
		case v.kind > Null && lower:
			return undecided
		}
		return check(v)
	}
}

func (v Value) lowerASCII() ([]byte, bool) {
	e := v.event
	start := len(e.decoded)
	e.decoded = v.AppendText(e.decoded)
	text := e.decoded[start:]
	for i, c := range text {
		if c >= utf8.RuneSelf {
			return nil, false
		}
		if c-'A' <= 'Z'-'A' {
			text[i] = c + 'a' - 'A'
		}
	}
	return text, true
}

func checkAgainst(operator string, literal ast.Node) check {
	if op, ok := parseComparison(operator); ok {
		return checkComparison(op, literal)
	}
	if operator == "in" {
		return checkIn(literal)
	}
	text, ok := literal.(*ast.StringNode)
	if !ok {
		return nil
	}
	var holds func(text, operand []byte) bool
	switch operator {
	case "contains":
		holds = bytes.Contains
	case "startsWith":
		holds = bytes.HasPrefix
	case "endsWith":
		holds = bytes.HasSuffix
	case "matches":
		pattern, err := regexp.Compile(text.Value)
		if err != nil {
			return nil
		}
		holds = func(text, _ []byte) bool { return pattern.Match(text) }
	default:
		return nil
	}
	operand := []byte(text.Value)
	return func(v subject) answer {
		switch v.kind {
		case Missing, Null:
			return no
		case String:
			return answerOf(holds(v.text, operand))
		default:
			return undecided
		}
	}
}

func checkComparison(op comparison, literal ast.Node) check {
	// otherwise answers for a value that is not of the literal's kind.
	otherwise := func(v subject) answer {
		if op.orders() && v.kind > Null {
			return undecided
		}
		return answerOf(op == unequal)
	}
	if operand, ok := numberLiteral(literal); ok {
		return func(v subject) answer {
			if v.kind != Number {
				return otherwise(v)
			}
			return answerOf(op.holds(v.number().order(operand)))
		}
	}
	switch literal := literal.(type) {
	case *ast.StringNode:
		operand := []byte(literal.Value)
		return func(v subject) answer {
			if v.kind != String {
				return otherwise(v)
			}
			return answerOf(op.holds(bytes.Compare(v.text, operand)))
		}
	case *ast.BoolNode:
		if !op.orders() {
			return func(v subject) answer {
				return answerOf((v.kind == Bool && v.Bool() == literal.Value) == (op == equal))
			}
		}
	case *ast.NilNode:
		if !op.orders() {
			return func(v subject) answer { return answerOf(v.Absent() == (op == equal)) }
		}
	}
	return nil
}

func numberLiteral(n ast.Node) (number, bool) {
	switch n := n.(type) {
	case *ast.IntegerNode:
		return numberOf(n.Value)
	case *ast.FloatNode:
		return numberOf(n.Value)
	case *ast.UnaryNode:
		operand, ok := numberLiteral(n.Node)
		operand.float = -operand.float
		return operand, ok && n.Operator == "-"
	}
	return number{}, false
}

func checkIn(literal ast.Node) check {
	if span, ok := literal.(*ast.BinaryNode); ok && span.Operator == ".." {
		low, lowOK := span.Left.(*ast.IntegerNode)
		high, highOK := span.Right.(*ast.IntegerNode)
		if !lowOK || !highOK {
			return nil
		}
		return func(v subject) answer { return answerOf(v.kind == Number && v.number().within(low.Value, high.Value)) }
	}
	list, ok := literal.(*ast.ArrayNode)
	if !ok {
		return nil
	}
	texts := map[string]bool{}
	var others []check
	for _, item := range list.Nodes {
		if text, ok := item.(*ast.StringNode); ok {
			texts[text.Value] = true
		} else if other := checkComparison(equal, item); other != nil {
			others = append(others, other)
		} else {
			return nil
		}
	}
	return func(v subject) answer {
		if v.kind == String {
			return answerOf(texts[string(v.text)])
		}
		return answerOf(slices.ContainsFunc(others, func(other check) bool { return other(v) == yes }))
	}
}

func checkRanges(literals []ast.Node) check {
	prefixes := make([]netip.Prefix, len(literals))
	for i, literal := range literals {
		text, ok := literal.(*ast.StringNode)
		if !ok {
			return nil
		}
		prefixes[i], _ = ParseRange(text.Value) // checkCall has seen it
	}
	return func(v subject) answer {
		address, _ := ParseAddress(v.text)
		return answerOf(slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address) }))
	}
}
