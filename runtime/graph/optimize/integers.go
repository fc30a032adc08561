package optimize

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
)

// packedIntegers are an entry of the store. They are nil if the op cannot pack them.
type packedIntegers struct{ *prim.Narrow }

// Release implements weights.Releaser.
func (p packedIntegers) Release() {
	if p.Narrow != nil {
		p.Free()
	}
}

// packIntegers packs once the fixed weights of the ops that have a Packing.
func packIntegers(f *fuser) {
	for _, n := range f.body.Nodes {
		if !f.isFree(n) || n.Instance.Packing() == nil {
			continue
		}
		packing := n.Instance.Packing()
		varies := func(input int) bool { return constant(n.Inputs[input]) == nil }
		if f.fixed.has(n.Inputs[packing.Weights]) && !slices.ContainsFunc(packing.Parameters, varies) {
			status.Tolerate(func() { f.packIntegersOf(n) }) // The run reports what is wrong.
		}
	}
}

func (f *fuser) packIntegersOf(n *graph.Node) {
	packing, inputs, key := n.Instance.Packing(), make([]*tensor.Tensor, len(n.Inputs)), describe(n)
	for _, i := range packing.Parameters {
		inputs[i] = constant(n.Inputs[i])
		key = append(key, inputs[i].Bytes()...)
	}
	pack := func(t *tensor.Tensor) packedIntegers {
		inputs[packing.Weights] = t
		return packedIntegers{packing.Pack(f.env.Team, inputs)}
	}
	packed := weights.Packed(f.fixed.lease, f.fixed.valueOf(n.Inputs[packing.Weights]), string(key), pack)
	if packed.Narrow != nil {
		n.Instance = n.Instance.WithPacked(packed.Narrow)
	}
}
