package event

import "github.com/expr-lang/expr/ast"

// Fields lists the fields that the condition reads, once for each mention.
func (c *Condition) Fields() (fields []Path) {
	if c.IsZero() {
		return nil
	}
	walk(new(c.expression.program.Node()), func(n *ast.Node) {
		if constant, ok := (*n).(*ast.ConstantNode); ok {
			if path, isField := constant.Value.(*Path); isField {
				fields = append(fields, *path)
			}
		}
	})
	return fields
}
