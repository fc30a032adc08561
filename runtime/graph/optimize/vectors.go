package optimize

import (
	"maps"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// vectorSwitches has the attribute that makes each decomposition give its outputs after the first.
var vectorSwitches = map[string]string{"Svd": "compute_uv", "Eig": "compute_v", "SelfAdjointEigV2": "compute_v"}

// skipUnreadVectors makes a decomposition give only its values if nothing reads its vectors, which cost the most.
func skipUnreadVectors(f *fuser) {
	for _, n := range f.body.Nodes {
		name, has := vectorSwitches[n.Op()]
		if !has || !f.isFree(n) || n.Signature.IsFunction || !n.Attrs[name].GetB() || !f.readsOnlyFirstOutput(n) {
			continue
		}
		n.Attrs = maps.Clone(n.Attrs)
		n.Attrs[name] = op.Value(false)
		n.Instance = status.Must(n.Instantiate())
		n.Static = append(n.Static[:1:1], make([]op.Static, len(n.Static)-1)...)
	}
}

func (f *fuser) readsOnlyFirstOutput(n *graph.Node) bool {
	for _, user := range f.users[n.ID] {
		read := f.body.Results
		if user != nil {
			read = user.Inputs
		}
		for _, output := range read {
			if output.Node == n && output.Index > 0 {
				return false
			}
		}
	}
	return true
}
