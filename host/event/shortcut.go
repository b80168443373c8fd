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
		return f.testField(n, func(v Value, _ []byte) answer {
			if v.Kind() > Bool {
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

// A check judges a field. It is given the text of one that is a string.
type check func(v Value, text []byte) answer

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
		v := scope.lookUp(path)
		switch kind := v.Kind(); {
		case kind == String && lower:
			if text, ascii := v.lowerASCII(); ascii {
				return check(v, text)
			}
			return undecided
		case kind == String:
			return check(v, v.Text())
		case kind > Null && lower:
			return undecided
		}
		return check(v, nil)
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
	quoted, ok := literal.(*ast.StringNode)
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
		pattern, err := regexp.Compile(quoted.Value)
		if err != nil {
			return nil
		}
		holds = func(text, _ []byte) bool { return pattern.Match(text) }
	default:
		return nil
	}
	operand := []byte(quoted.Value)
	return func(v Value, text []byte) answer {
		switch v.Kind() {
		case Missing, Null:
			return no
		case String:
			return answerOf(holds(text, operand))
		default:
			return undecided
		}
	}
}

func checkComparison(op comparison, literal ast.Node) check {
	// otherwise answers for a value that is not of the literal's kind.
	otherwise := func(v Value) answer {
		if op.orders() && v.Kind() > Null {
			return undecided
		}
		return answerOf(op == unequal)
	}
	if operand, ok := numberLiteral(literal); ok {
		return func(v Value, _ []byte) answer {
			if v.Kind() != Number {
				return otherwise(v)
			}
			return answerOf(op.holds(v.number().order(operand)))
		}
	}
	switch literal := literal.(type) {
	case *ast.StringNode:
		operand := []byte(literal.Value)
		if !op.orders() {
			return func(v Value, text []byte) answer {
				return answerOf((bytes.Equal(text, operand) && v.Kind() == String) == (op == equal))
			}
		}
		return func(v Value, text []byte) answer {
			if v.Kind() != String {
				return otherwise(v)
			}
			return answerOf(op.holds(bytes.Compare(text, operand)))
		}
	case *ast.BoolNode:
		if !op.orders() {
			return func(v Value, _ []byte) answer {
				return answerOf((v.Kind() == Bool && v.Bool() == literal.Value) == (op == equal))
			}
		}
	case *ast.NilNode:
		if !op.orders() {
			return func(v Value, _ []byte) answer { return answerOf(v.Absent() == (op == equal)) }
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
		return func(v Value, _ []byte) answer {
			return answerOf(v.Kind() == Number && v.number().within(low.Value, high.Value))
		}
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
	return func(v Value, text []byte) answer {
		if v.Kind() == String {
			return answerOf(texts[string(text)])
		}
		return answerOf(slices.ContainsFunc(others, func(other check) bool { return other(v, nil) == yes }))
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
	return func(_ Value, text []byte) answer {
		address, _ := ParseAddress(text)
		return answerOf(slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address) }))
	}
}
