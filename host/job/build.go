package job

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// A builder turns the parser's tree into nodes, with aliases and merges resolved.
type builder struct {
	anchors map[string]*node
	copied  int
}

func (b *builder) build(from ast.Node, depth int) (*node, *syntaxFault) {
	if from == nil {
		return &node{position: fileStart}, nil
	}
	t := from.GetToken()
	if depth > maxDepth {
		return nil, tooDeep(t)
	}
	switch from := from.(type) {
	case *ast.MappingNode:
		return b.buildMap(from, depth)
	case *ast.SequenceNode:
		list := &node{position: positionOf(t), kind: kindList}
		for _, value := range from.Values {
			item, fault := b.build(value, depth+1)
			if fault != nil {
				return nil, fault
			}
			list.adopt("", item)
		}
		return list, nil
	case *ast.AnchorNode:
		n, fault := b.build(from.Value, depth)
		b.anchors[from.Name.GetToken().Value] = n
		return n, fault
	case *ast.AliasNode:
		return b.buildAlias(from, depth)
	case *ast.TagNode:
		if t.Value != "!!str" {
			return nil, errorAt(t, `a value that starts with "!" needs quotes; the only YAML tag in a job is !!str`)
		}
		n, fault := b.build(from.Value, depth)
		if fault == nil && n.scalar() {
			n.kind = kindText
		}
		return n, fault
	case *ast.LiteralNode:
		return &node{position: positionOf(t), kind: kindText, text: unmask.Replace(from.Value.Value)}, nil
	case *ast.MappingKeyNode:
		return b.build(from.Value, depth)
	}
	return buildScalar(t)
}

func buildScalar(t *token.Token) (*node, *syntaxFault) {
	n := &node{position: positionOf(t), kind: kindText, text: unmask.Replace(t.Value)}
	if t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType {
		return n, nil
	}
	// The scanner drops such a tab without a word.
	if strings.Contains(strings.TrimSpace(t.Origin), "\t") {
		return nil, errorAt(t, "a value with a tab in it needs quotes")
	}
	n.kind = plainKind(n.text)
	return n, nil
}

// plainKind gives the type of an unquoted scalar. Only JSON's numbers are numbers,
// so that 012 and 0x1F keep their text; and NULL is text, as CSV files have it.
func plainKind(text string) kind {
	switch text {
	case "", "~", "null":
		return kindNull
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return kindBool
	}
	if v := jsontext.Value(text); v.Kind() == '0' && v.IsValid() && text == strings.TrimSpace(text) {
		return kindNumber
	}
	return kindText
}

func (b *builder) buildAlias(from *ast.AliasNode, depth int) (*node, *syntaxFault) {
	t := from.GetToken()
	anchor := b.anchors[from.Value.GetToken().Value]
	if anchor == nil {
		return nil, errorAt(t, `no anchor of this name comes before; a value that starts with "*" needs quotes`)
	}
	if b.copied += anchor.weight(); b.copied > maxCopied {
		return nil, errorAt(t, "the aliases make the job larger than %d MiB", maxCopied>>20)
	}
	if depth+anchor.height() > maxDepth {
		return nil, tooDeep(t)
	}
	n := &node{position: positionOf(t)}
	n.become(anchor)
	return n, nil
}

func (b *builder) buildMap(from *ast.MappingNode, depth int) (*node, *syntaxFault) {
	n := &node{position: positionOf(from.GetToken()), kind: kindMap}
	if !from.IsFlowStyle && len(from.Values) > 0 {
		n.position = positionOf(from.Values[0].Key.GetToken())
	}
	lines := map[string]int{}
	var merged []*node
	for _, pair := range from.Values {
		t := pair.Key.GetToken()
		key, fault := b.build(pair.Key, depth+1)
		if fault != nil {
			return nil, fault
		}
		value, fault := b.build(pair.Value, depth+1)
		if fault != nil {
			return nil, fault
		}
		switch line, repeated := lines[key.text]; {
		case pair.Key.IsMergeKey() && value.kind == kindList:
			merged = append(merged, value.children...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case key.kind == kindList || key.kind == kindMap:
			return nil, errorAt(t, "a key must be text")
		case repeated:
			return nil, errorAt(t, "%q is given twice; the first is on line %d", key.text, line)
		default:
			value.position = key.position
			lines[key.text] = key.line
			n.adopt(key.text, value)
		}
	}
	// The map's own keys win over merged ones, and earlier merges over later.
	for _, source := range merged {
		if source.kind != kindMap {
			return nil, &syntaxFault{source.position, `"<<" takes a map or a list of maps`}
		}
		for _, member := range source.children {
			if _, taken := lines[member.key]; !taken {
				lines[member.key] = member.line
				n.adopt(member.key, member)
			}
		}
	}
	return n, nil
}
