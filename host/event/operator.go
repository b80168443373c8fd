package event

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/vm/runtime"
)

// An operandError names the types that an operator cannot take, never the values.
type operandError string

func (e operandError) Error() string { return string(e) }

// functions are what rewritten expressions call. Only cidr is for people to write.
func functions() map[string]func(...any) (any, error) {
	return map[string]func(...any) (any, error){
		"cidr":     func(a ...any) (any, error) { return cidr(a[0], a[1]) },
		"$field":   func(a ...any) (any, error) { return a[0].(Value).lookUp(*a[1].(*Path)).native(), nil },
		"$member":  func(a ...any) (any, error) { return member(a[0], a[1]), nil },
		"$truth":   func(a ...any) (any, error) { return truth(a[0]) },
		"$compare": func(a ...any) (any, error) { return compare(a[0], a[1], a[2].(comparison)) },
		"$in":      func(a ...any) (any, error) { return in(a[0], a[1]), nil },
		"$between": func(a ...any) (any, error) { return between(a[0], a[1], a[2]), nil },
		"$lower":   func(a ...any) (any, error) { return changeCase(a[0], strings.ToLower) },
		"$upper":   func(a ...any) (any, error) { return changeCase(a[0], strings.ToUpper) },
		"$uint":    func(a ...any) (any, error) { return strconv.ParseUint(a[0].(string), 10, 64) },
		"$list": func(a ...any) (any, error) {
			if a[0] == nil {
				return []any{}, nil
			}
			return a[0], nil
		},
	}
}

// native is the value as expr-lang takes it. Only a field that an expression
// names as a whole is ever converted.
func (v Value) native() any {
	switch v.Kind() {
	case Bool:
		return v.Bool()
	case String:
		return string(v.Text())
	case Number:
		switch n := v.number(); {
		case !n.integer:
			return n.float
		case n.float < 0:
			return -int(n.magnitude)
		case n.magnitude <= math.MaxInt:
			return int(n.magnitude)
		default:
			return n.magnitude
		}
	case Array:
		list := make([]any, 0, v.Len())
		for element := range v.Elements() {
			list = append(list, element.native())
		}
		return list
	case Object:
		members := map[string]any{}
		for name, value := range v.Members() {
			members[string(name)] = value.native()
		}
		return members
	default:
		return nil
	}
}

// A comparison is the set of orders for which an operator holds.
type comparison uint8

const (
	less comparison = 1 << iota
	equal
	greater
	unequal = less | greater
)

func parseComparison(operator string) (comparison, bool) {
	at := slices.Index([]string{less: "<", equal: "==", less | equal: "<=", greater: ">", unequal: "!=", greater | equal: ">="}, operator)
	return comparison(at), at > 0
}

func (c comparison) holds(order int) bool { return c&(1<<(order+1)) != 0 }

func (c comparison) orders() bool { return c != equal && c != unequal }

func compare(a, b any, op comparison) (bool, error) {
	x, aIsNumber := numberOf(a)
	y, bIsNumber := numberOf(b)
	switch {
	case aIsNumber && bIsNumber:
		return op.holds(x.order(y)), nil
	case !op.orders():
		return runtime.Equal(a, b) == (op == equal), nil
	case a == nil || b == nil:
		return false, nil
	}
	if kind := kindOf(a); kind != Missing && (kind != String || kindOf(b) != String) {
		return false, operandError(fmt.Sprintf("cannot order %s against %s", describe(a), describe(b)))
	}
	return op&less != 0 && runtime.Less(a, b) || op&equal != 0 && runtime.Equal(a, b) || op&greater != 0 && runtime.More(a, b), nil
}

// kindOf is Missing for what JSON has no kind for, such as a date.
func kindOf(x any) Kind {
	switch x.(type) {
	case nil:
		return Null
	case bool:
		return Bool
	case int, int64, uint64, float64:
		return Number
	case string:
		return String
	case []any:
		return Array
	case map[string]any:
		return Object
	}
	return Missing
}

func describe(x any) string {
	if kind := kindOf(x); kind != Missing {
		return kind.String()
	}
	return fmt.Sprintf("a %T", x)
}

func truth(x any) (bool, error) {
	b, ok := x.(bool)
	if !ok && x != nil {
		return false, operandError("expected true or false, found " + describe(x))
	}
	return b, nil
}

// member is nil wherever a JSON value has no such member or element.
func member(of, key any) any {
	name, named := key.(string)
	index, indexed := key.(int)
	switch of := of.(type) {
	case Value:
		if named {
			return of.Member(name).native()
		}
	case map[string]any:
		if named {
			return of[name]
		}
	case []any:
		if indexed && index >= -len(of) && index < len(of) {
			return of[(index+len(of))%len(of)]
		}
	default:
		if kindOf(of) == Missing {
			return runtime.Fetch(of, key)
		}
	}
	return nil
}

func in(needle, haystack any) bool {
	switch haystack := haystack.(type) {
	case Value:
		name, ok := needle.(string)
		return ok && haystack.Member(name).Kind() != Missing
	case []any:
		return slices.ContainsFunc(haystack, func(item any) bool {
			same, _ := compare(needle, item, equal) // only ordering can fail
			return same
		})
	}
	return runtime.In(needle, haystack)
}

// between is "x in low..high", without making the list.
func between(x, low, high any) bool {
	n, ok := numberOf(x)
	return ok && n.within(runtime.ToInt(low), runtime.ToInt(high))
}

func changeCase(x any, change func(string) string) (any, error) {
	switch x := x.(type) {
	case nil:
		return nil, nil
	case string:
		return change(x), nil
	}
	return nil, operandError("cannot change the case of " + describe(x))
}
