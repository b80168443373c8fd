package parquet

import "github.com/parquet-go/parquet-go/format"

// A VARIANT group has a metadata column and a value in up to two forms: "value", in the variant
// encoding, and "typed_value", shredded into ordinary columns. The elements and members of a typed
// list or object have the same two forms again.

func variantNode(f *field) *node {
	metadata := f.child("metadata")
	if metadata == nil {
		fail(brokenf("variant %q has no metadata", f.path()))
	}
	return &node{kind: variantKind, def: f.def, columns: f.columns, children: []*node{binaryNode(metadata), shreddedNode(f)}}
}

func shreddedNode(f *field) *node {
	n := &node{kind: shreddedKind, def: f.def, columns: f.columns}
	_, isTop := annotationOf(f).(*format.VariantType)
	for _, child := range f.children {
		switch {
		case child.Name == "value" && n.binary == nil:
			n.binary = binaryNode(child)
		case child.Name == "typed_value" && n.typed == nil && !child.repeated():
			n.typed = typedNode(child)
		case !isTop || child != f.child("metadata"):
			fail(unsupportedf("field %q inside a variant", child.path()))
		}
	}
	if n.binary == nil && n.typed == nil {
		fail(brokenf("variant %q has no value", f.path()))
	}
	return n
}

func typedNode(f *field) *node {
	if len(f.children) == 0 {
		if c := f.columns[0]; c.physical.isBytes() && annotationOf(f) == nil {
			c.render = appendBase64 // here, no annotation means binary
		}
		return itemNode(f)
	}
	if _, isList := annotationOf(f).(*format.ListType); !isList {
		return objectNode(f, shreddedNode)
	}
	r := repeatedChild(f)
	if len(r.children) != 1 {
		fail(brokenf("variant list %q has no single element", f.path()))
	}
	return repeatedNode(listKind, r, shreddedNode(r.children[0]))
}

// binaryNode is a leaf whose bytes stay as they are, behind a byte that tells them from a fault.
func binaryNode(f *field) *node {
	if len(f.children) > 0 || f.repeated() || f.Type.V != format.ByteArray {
		fail(brokenf("field %q of a variant is not binary", f.path()))
	}
	f.columns[0].render = func(dst, value []byte) []byte { return append(append(dst, faultMark+1), value...) }
	return itemNode(f)
}

// takeBinary returns the next bytes of a binaryNode, or nil.
func (a *assembler) takeBinary(n *node) []byte {
	if n == nil {
		return nil
	}
	text := n.columns[0].take()
	if len(text) == 0 {
		return nil
	}
	if text[0] == faultMark {
		a.reject(n.columns[0], string(text[1:]))
		return nil
	}
	return text[1:]
}

func (a *assembler) appendVariant(dst []byte, n *node) []byte {
	a.metadata = append(a.metadata[:0], a.takeBinary(n.children[0])...)
	return a.appendShredded(dst, n.children[1])
}

func (a *assembler) appendShredded(dst []byte, n *node) []byte {
	binary := a.takeBinary(n.binary)
	switch {
	case n.typed == nil:
	case n.typed.isNull():
		n.typed.skip()
	case n.typed.kind == objectKind:
		return a.appendShreddedObject(dst, n, binary)
	default:
		if binary != nil {
			a.reject(n.binary.columns[0], faultVariant)
		}
		return a.appendNode(dst, n.typed)
	}
	if binary == nil {
		return append(dst, "null"...)
	}
	return a.appendBinary(dst, n, binary)
}

// appendShreddedObject adds the typed members to the others, which are an object in binary.
func (a *assembler) appendShreddedObject(dst []byte, n *node, binary []byte) []byte {
	if len(binary) > 0 && binary[0]&3 == variantObject {
		dst = a.appendBinary(dst, n, binary)
		dst = dst[:max(len(dst)-len("}"), 0)]
	} else {
		if binary != nil {
			a.reject(n.binary.columns[0], faultVariant)
		}
		dst = append(dst, '{')
	}
	for _, member := range n.typed.children {
		if member.isMissing() {
			member.skip()
			continue
		}
		key := member.key
		if len(dst) > 0 && dst[len(dst)-1] == '{' {
			key = key[1:]
		}
		dst = a.appendShredded(append(dst, key...), member)
	}
	return append(dst, '}')
}

// isMissing reports whether an object lacks this member, which is not the same as a null.
func (n *node) isMissing() bool {
	return (n.binary == nil || n.binary.isNull()) && (n.typed == nil || n.typed.isNull())
}

func (a *assembler) appendBinary(dst []byte, n *node, binary []byte) []byte {
	decoder := variantDecoder{metadata: a.metadata, json: dst}
	if !decoder.value(binary, 0) && len(decoder.json) <= maxRowSize {
		a.reject(n.binary.columns[0], faultVariant)
	}
	return a.bound(decoder.json)
}
