package optimize

import (
	"slices"

	"libtfgo/runtime/graph"
)

// The passes that thin a graph leave out the parts of tensors that nothing reads.

// wantedParts returns the nodes that can give a part of their result, and whose users all read the same part. ReadBy is
// told the part that is wanted of the user. The zero Part stands for the whole.
func wantedParts[Part comparable](
	f *fuser, canThin func(*graph.Node) bool, readBy func(user, n *graph.Node, ofUser Part) Part,
) map[*graph.Node]Part {
	var whole Part
	wanted := map[*graph.Node]Part{}
	for _, n := range slices.Backward(f.body.Nodes) {
		users := f.users[n.ID]
		if len(users) == 0 || slices.Contains(users, nil) || !f.isFree(n) || n.Guarded {
			continue
		}
		part := readBy(users[0], n, wanted[users[0]])
		readsAnother := func(user *graph.Node) bool { return readBy(user, n, wanted[user]) != part }
		if part != whole && !slices.ContainsFunc(users, readsAnother) && canThin(n) {
			wanted[n] = part
		}
	}
	return wanted
}
