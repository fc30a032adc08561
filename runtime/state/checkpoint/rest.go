package checkpoint

import (
	"strings"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// SaveRest writes at prefix the tensors of the bundle at from that the one at besides lacks. If there are none, it
// writes nothing. It reaches from through source, and the other two through target.
func SaveRest(team parallel.Team, source, target *fileio.Access, from, besides, prefix string) (err error) {
	defer status.Catch(&err)
	have := status.Must(readIndex(target, besides)).entries
	var requests []Request
	for name, entry := range status.Must(readIndex(source, from)).entries {
		isSlice := strings.HasPrefix(name, "\x00") // It is read as a part of its tensor.
		if have[name] == nil && !isSlice {
			requests = append(requests, Request{Name: name, DType: tensor.DType(entry.Dtype)})
		}
	}
	if requests == nil {
		return nil
	}
	values := status.Must(Restore(team, source, from, requests))
	defer tensor.ReleaseAll(values)
	items := make([]Item, len(values))
	for i, value := range values {
		items[i] = Item{Name: requests[i].Name, Value: value}
	}
	return Save(team, target, prefix, items)
}
