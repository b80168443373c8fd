package event

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// compile parses expr-lang and rewrites its tree, so that fields are fetched from
// the event one by one and the operators follow our rules for nil and numbers.
func compile(source string) (Expression, error) {
	if strings.TrimSpace(source) == "" {
		return Expression{}, errors.New("the expression is empty")
	}
	config := conf.CreateNew()
	for name, f := range functions() {
		expr.Function(name, f)(config)
	}
	tree, err := parser.ParseWithConfig(quoteHugeIntegers(source), config)
	if err != nil {
		return Expression{}, err
	}
	fields, err := findFields(tree.Node)
	if err != nil {
		return Expression{}, err
	}
	x := Expression{source: source, field: fields[tree.Node], shortcut: fields.test(tree.Node)}
	walk(&tree.Node, func(n *ast.Node) {
		if replacement := fields.rewrite(*n); replacement != *n {
			ast.Patch(n, replacement)
		}
	})
	if _, err := checker.Check(tree, config); err != nil {
		return Expression{}, err
	}
	x.program, err = compiler.Compile(tree, config)
	return x, err
}

// quoteHugeIntegers respells the unsigned 64-bit integers that expr-lang's parser
// refuses. That parser reports whatever else is wrong.
func quoteHugeIntegers(source string) string {
	tokens, _ := lexer.Lex(file.NewSource(source))
	runes := []rune(source)
	for _, token := range slices.Backward(tokens) {
		if n, err := strconv.ParseUint(token.Value, 10, 64); err == nil && token.Kind == lexer.Number && n > math.MaxInt64 {
			runes = slices.Replace(runes, token.From, token.To, []rune(`$uint("`+token.Value+`")`)...)
		}
	}
	return string(runes)
}

type visitor func(*ast.Node)

func (v visitor) Visit(n *ast.Node) { v(n) }

// walk visits children before their parent.
func walk(root *ast.Node, visit visitor) { ast.Walk(root, visit) }

// fieldNodes holds the nodes of a tree that name a field by a constant path.
type fieldNodes map[ast.Node]Path

func findFields(root ast.Node) (fieldNodes, error) {
	variables, notFields := map[string]bool{}, map[ast.Node]bool{}
	var err error
	walk(&root, func(n *ast.Node) {
		switch n := (*n).(type) {
		case *ast.VariableDeclaratorNode:
			variables[n.Name] = true
		case *ast.CallNode:
			notFields[n.Callee] = true
			err = errors.Join(err, checkCall(n))
		case *ast.MemberNode:
			notFields[n.Node] = isEnv(n.Node) && !n.Method
		case *ast.BinaryNode:
			notFields[n.Right] = n.Operator == "in" && isEnv(n.Right)
		}
	})
	fields := fieldNodes{}
	walk(&root, func(n *ast.Node) {
		if notFields[*n] {
			return
		}
		switch n := (*n).(type) {
		case *ast.IdentifierNode:
			if isEnv(n) {
				err = errors.New(`$env needs a field's name, as in $env["log-status"]`)
			} else if !variables[n.Value] {
				fields[n] = Field(n.Value)
			}
		case *ast.ChainNode:
			if path, ok := fields[n.Node]; ok {
				fields[n] = path
			}
		case *ast.MemberNode:
			parent, ok := fields[n.Node]
			if name, named := n.Property.(*ast.StringNode); named && (ok || isEnv(n.Node)) {
				fields[n] = parent.with(nameStep(name.Value))
			} else if index, indexed := n.Property.(*ast.IntegerNode); indexed && ok {
				fields[n] = parent.with(Step{Kind: ByIndex, Index: index.Value})
			}
		}
	})
	return fields, err
}

func isEnv(n ast.Node) bool {
	identifier, ok := n.(*ast.IdentifierNode)
	return ok && identifier.Value == "$env"
}

func checkCall(n *ast.CallNode) error {
	callee, ok := n.Callee.(*ast.IdentifierNode)
	switch {
	case !ok:
		return nil
	case callee.Value == "$uint" && len(n.Arguments) == 1:
		return nil
	case callee.Value != "cidr":
		return fmt.Errorf("there is no function %s", callee.Value)
	case len(n.Arguments) != 2:
		return errors.New(`cidr takes an address and a range, as in cidr(ip, "10.0.0.0/8")`)
	}
	for _, item := range itemsOf(n.Arguments[1]) {
		if text, ok := item.(*ast.StringNode); ok {
			if _, ok := ParseRange(text.Value); !ok {
				return fmt.Errorf("%q is not an address range such as 10.0.0.0/8", text.Value)
			}
		}
	}
	return nil
}

// itemsOf is the items of a literal list, or else the node alone.
func itemsOf(n ast.Node) []ast.Node {
	if list, ok := n.(*ast.ArrayNode); ok {
		return list.Nodes
	}
	return []ast.Node{n}
}

// rewrite is the node that takes the place of n, whose children are done.
func (f fieldNodes) rewrite(n ast.Node) ast.Node {
	if path, ok := f[n]; ok {
		return call("$field", &ast.IdentifierNode{Value: "$env"}, &ast.ConstantNode{Value: &path})
	}
	switch n := n.(type) {
	case *ast.MemberNode:
		if !n.Method {
			return call("$member", n.Node, n.Property)
		}
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			n.Node = call("$truth", n.Node)
		}
	case *ast.ConditionalNode:
		n.Cond = call("$truth", n.Cond)
	case *ast.BinaryNode:
		return rewriteBinary(n)
	case *ast.BuiltinNode:
		return rewriteBuiltin(n)
	}
	return n
}

func rewriteBinary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "&&", "and", "||", "or":
		n.Left, n.Right = call("$truth", n.Left), call("$truth", n.Right)
	case "in":
		if span, ok := n.Right.(*ast.BinaryNode); ok && span.Operator == ".." {
			return call("$between", n.Left, span.Left, span.Right)
		}
		return call("$in", n.Left, n.Right)
	}
	if op, ok := parseComparison(n.Operator); ok {
		return call("$compare", n.Left, n.Right, &ast.ConstantNode{Value: op})
	}
	return n
}

// rewriteBuiltin lets a missing field pass as no text, or as an empty list.
func rewriteBuiltin(n *ast.BuiltinNode) ast.Node {
	if len(n.Arguments) == 0 {
		return n
	}
	switch n.Name {
	case "lower", "upper":
		if len(n.Arguments) == 1 {
			return call("$"+n.Name, n.Arguments[0])
		}
	case "all", "any", "none", "one", "count", "filter", "find":
		if last, ok := n.Arguments[len(n.Arguments)-1].(*ast.PredicateNode); ok {
			last.Node = call("$truth", last.Node)
		}
		fallthrough
	case "len", "map":
		n.Arguments[0] = call("$list", n.Arguments[0])
	}
	return n
}

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

func couldBeBool(n ast.Node) bool {
	kind := n.Type().Kind()
	return kind == reflect.Bool || kind == reflect.Interface
}
