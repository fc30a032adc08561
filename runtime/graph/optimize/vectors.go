package optimize

import (
	"maps"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// vectorSwitches has the attribute that makes each decomposition give its vectors. That of Qr is libtfgo's own.
var vectorSwitches = map[string]string{
	"Svd": "compute_uv", "Eig": "compute_v", "SelfAdjointEigV2": "compute_v", "Qr": "_compute_q",
}

// skipUnreadVectors makes a decomposition leave out its vectors if nothing reads them, since they cost the most.
func skipUnreadVectors(f *fuser) {
	for _, n := range f.body.Nodes {
		name, has := vectorSwitches[n.Op()]
		kept := 0
		if is(n, "Qr") {
			kept = 1
		}
		if !has || !f.isFree(n) || n.Signature.IsFunction || !f.usesOnlyOutput(n, kept) {
			continue
		}
		n.Attrs = maps.Clone(n.Attrs)
		n.Attrs[name] = op.Value(false)
		n.Instance = status.Must(n.Instantiate())
		values := n.Static[kept]
		n.Static = make([]op.Static, len(n.Static))
		n.Static[kept] = values
	}
}
