package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// An Expression is expr-lang over an event's fields. It is immutable, and keeps
// its working state in the event.
type Expression struct {
	source  string
	program *vm.Program
	// field is set when the expression is nothing but a field.
	field Path
	// shortcut, when set, decides the commonest conditions without the program.
	shortcut test
}

// ParseExpression compiles an expression.
func ParseExpression(source string) (Expression, error) {
	x, err := compile(source)
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = fmt.Errorf("%s (character %d of the expression)", located.Message, located.From+1)
	}
	return x, err
}

// UnmarshalText reads an expression from a job.
func (x *Expression) UnmarshalText(text []byte) (err error) {
	*x, err = ParseExpression(string(text))
	return err
}

func (x Expression) String() string { return x.source }

// AppendJSON appends the expression's value for an event.
func (x *Expression) AppendJSON(dst []byte, e *Event) ([]byte, error) {
	if !x.field.IsZero() {
		return e.Get(x.field).AppendJSON(dst), nil
	}
	if x.shortcut != nil {
		if answer := x.shortcut(e.Root()); answer != undecided {
			return strconv.AppendBool(dst, answer == yes), nil
		}
	}
	result, err := x.run(e.Root())
	if err != nil {
		return dst, err
	}
	switch result := result.(type) {
	case string:
		return AppendString(dst, []byte(result)), nil
	case int:
		return strconv.AppendInt(dst, int64(result), 10), nil
	}
	text, err := json.Marshal(result)
	if err != nil {
		return dst, x.failure("its value is infinite, not a number, or otherwise not JSON")
	}
	return append(dst, text...), nil
}

// typesOnly matches the messages of expr-lang that name types and no values.
var typesOnly = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(invalid operation: [\w<>.]+ [-+*/%]+ [\w<>.]+|invalid argument for len \(type \w+\)|memory budget exceeded|runtime error: integer divide by zero)$`)
})

func (x *Expression) run(scope Value) (any, error) {
	result, err := scope.event.machine.Run(x.program, scope)
	if err == nil {
		return result, nil
	}
	if own, ok := errors.AsType[operandError](err); ok {
		return nil, x.failure(string(own))
	}
	// Most messages of expr-lang quote the value, which may be private.
	cause := "a value does not suit the operation"
	if located, ok := errors.AsType[*file.Error](err); ok {
		if typesOnly().MatchString(located.Message) {
			cause = strings.TrimPrefix(located.Message, "runtime error: ")
		}
		cause += " at character " + strconv.Itoa(located.From+1)
	}
	return nil, x.failure(cause)
}

func (x *Expression) failure(cause string) error {
	return fmt.Errorf("cannot evaluate `%s`: %s", x.source, cause)
}

// A Condition is an expression that is true or false; nil counts as false. The
// zero Condition is always true.
type Condition struct {
	expression Expression
}

// ParseCondition compiles a condition.
func ParseCondition(source string) (Condition, error) {
	x, err := ParseExpression(source)
	if err == nil && !couldBeBool(x.program.Node()) {
		err = errors.New("a condition must be true or false, and this never is")
	}
	return Condition{x}, err
}

// UnmarshalText reads a condition from a job.
func (c *Condition) UnmarshalText(text []byte) (err error) {
	*c, err = ParseCondition(string(text))
	return err
}

func (c Condition) String() string { return c.expression.source }

// IsZero reports whether the condition was left out.
func (c *Condition) IsZero() bool { return c.expression.program == nil }

// Match evaluates the condition. Any number of goroutines may call it, each with
// its own event. An error is a reason to reject the event.
func (c *Condition) Match(e *Event) (bool, error) { return c.MatchValue(e.Root()) }

// MatchValue evaluates the condition over the fields of one value, such as an
// array's element. A value that is not an object is called "value".
func (c *Condition) MatchValue(scope Value) (bool, error) {
	x := &c.expression
	if x.shortcut != nil {
		if answer := x.shortcut(scope); answer != undecided {
			return answer == yes, nil
		}
	}
	if x.program == nil {
		return true, nil
	}
	result, err := x.run(scope)
	if err != nil {
		return false, err
	}
	matched, err := truth(result)
	if err != nil {
		return false, x.failure(err.Error())
	}
	return matched, nil
}

// lookUp is the field of an expression's scope.
func (v Value) lookUp(path Path) Value {
	if v.Kind() != Object && path.steps[0].Name == "value" {
		return v.Get(Path{path.steps[1:]})
	}
	return v.Get(path)
}
