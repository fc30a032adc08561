package graph

import (
	"cmp"
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// UnknownOps returns the names, sorted, for which importing def into an empty graph gives NOT_FOUND.
func UnknownOps(def *tfpb.GraphDef) []string {
	var library Library
	_ = library.Add(def.GetLibrary()) // The functions of a damaged library count as unknown.
	return unknownOps(def.GetNode(), &library)
}

func checkOpsExist(nodes []*tfpb.NodeDef, library *Library) error {
	if unknown := unknownOps(nodes, library); len(unknown) > 0 {
		return status.Errorf(status.NotFound,
			"the graph uses ops or functions that TensorFlow 2.19 does not have: %q; load the library of a custom op first",
			unknown)
	}
	return nil
}

// unknownOps returns what the nodes, and the functions that they call, use that is no op and no function of the
// library. As in TensorFlow, a function that nothing calls may use any op, and the branches and bodies of If, Case
// and While are checked only when they are to run.
func unknownOps(nodes []*tfpb.NodeDef, library *Library) (unknown []string) {
	pending, visited := [][]*tfpb.NodeDef{nodes}, map[*Function]bool{}
	for len(pending) > 0 {
		nodes, pending = pending[0], pending[1:]
		for _, node := range nodes {
			callee := library.Function(cmp.Or(partitionedCallee(node), node.Op))
			switch {
			case callee != nil && !visited[callee]:
				visited[callee] = true
				pending = append(pending, callee.Def.NodeDef)
			case callee == nil && node.Op != "" && op.Lookup(node.Op) == nil:
				unknown = append(unknown, node.Op)
			}
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

// partitionedCallee returns the name of the function that a PartitionedCall runs, and "" for any other node.
func partitionedCallee(node *tfpb.NodeDef) string {
	if node.Op != "PartitionedCall" && node.Op != "StatefulPartitionedCall" {
		return ""
	}
	return node.Attr["f"].GetFunc().GetName()
}
