package tensor

import (
	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
)

// Nesting is embedded in a variant that holds tensors. Freeing, adding and writing variants all recurse, and a loop
// could otherwise wrap one until the stack overflows. The zero value holds no variant.
type Nesting struct{ depth int }

// Depth returns the length of the longest chain of variants within this one. It does not fall when one is taken out.
func (n *Nesting) Depth() int { return n.depth }

// Admit records the depth of a tensor that the variant is about to hold, or returns an error if that is too deep.
func (n *Nesting) Admit(t *Tensor) error {
	if t == nil || t.dtype != Variant {
		return nil
	}
	for _, object := range Data[Object](t) {
		if inner, ok := object.(interface{ Depth() int }); ok {
			if inner.Depth()+1 >= limits.VariantNesting {
				return status.Invalidf("lists, optionals and other variants cannot be nested more than %d deep",
					limits.VariantNesting)
			}
			n.depth = max(n.depth, inner.Depth()+1)
		}
	}
	return nil
}

// Join records that the variant is about to hold the tensors of another.
func (n *Nesting) Join(other Nesting) { n.depth = max(n.depth, other.depth) }

var variantDecoders = map[string]func(*tfpb.VariantTensorDataProto) (Object, error){}

// RegisterVariant says how to read the variants of one type name. Call it from an init function.
func RegisterVariant(typeName string, decode func(*tfpb.VariantTensorDataProto) (Object, error)) {
	variantDecoders[typeName] = decode
}

func decodeVariants(t *Tensor, values []*tfpb.VariantTensorDataProto) (err error) {
	if t.dtype != Variant {
		return status.Unimplementedf("reading a %v tensor from a TensorProto", t.dtype)
	}
	objects := Data[Object](t)
	for i, value := range values[:min(len(values), len(objects))] {
		if value.GetTypeName() == "" {
			continue
		}
		decode := variantDecoders[value.GetTypeName()]
		if decode == nil {
			return status.Unimplementedf("reading a variant of type %q", value.GetTypeName())
		}
		objects[i], err = decode(value)
		if err != nil {
			objects[i] = nil
			return err
		}
	}
	return nil
}
