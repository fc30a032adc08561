package checkpoint

import (
	"strings"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// SaveRest writes at prefix the tensors of the bundle at from that the one at besides lacks. If there are none, it
// writes nothing. Only from is read through the given access.
func SaveRest(team parallel.Team, access *fileio.Access, from, besides, prefix string) (err error) {
	defer status.Catch(&err)
	have := status.Must(readIndex(fileio.Anywhere, besides)).entries
	var requests []Request
	for name, entry := range status.Must(readIndex(access, from)).entries {
		isSlice := strings.HasPrefix(name, "\x00") // It is read as a part of its tensor.
		if have[name] == nil && !isSlice {
			requests = append(requests, Request{Name: name, DType: tensor.DType(entry.Dtype)})
		}
	}
	if requests == nil {
		return nil
	}
	values := status.Must(Restore(team, access, from, requests))
	defer tensor.ReleaseAll(values)
	items := make([]Item, len(values))
	for i, value := range values {
		items[i] = Item{Name: requests[i].Name, Value: value}
	}
	return Save(team, fileio.Anywhere, prefix, items)
}
