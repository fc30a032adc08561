// Package partition splits a function into one for each device that its nodes run on. The parts pass tensors through
// _Send and _Recv.
package partition

import (
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// Reachable returns the functions that an op or function of the given name and attributes may run, itself included.
func Reachable(library *graph.Library, name string, attrs op.Values) []*tfpb.FunctionDef {
	var found []*tfpb.FunctionDef
	seen := map[string]bool{}
	var note func(name string, attrs op.Values)
	note = func(name string, attrs op.Values) {
		if function := library.Function(name); function != nil && !seen[name] {
			seen[name] = true
			found = append(found, function.Def) // A damaged one keeps its bytes, so the task that gets it refuses it.
		}
		for _, value := range attrs {
			if function := value.GetFunc(); function != nil {
				note(function.Name, function.Attr)
			}
			for _, function := range value.GetList().GetFunc() {
				note(function.GetName(), function.GetAttr())
			}
		}
	}
	note(name, attrs)
	for i := 0; i < len(found); i++ { //nolint:intrange // The loop adds to found.
		for _, n := range found[i].NodeDef {
			note(n.Op, n.Attr)
		}
	}
	return found
}

// Tasks lists the tasks that nodes ask for. A request may leave parts of the name open.
type Tasks []device.Name

// Requested returns the tasks that the nodes of functions ask for.
func Requested(functions []*tfpb.FunctionDef) (tasks Tasks) {
	seen := map[string]bool{"": true}
	for _, function := range functions {
		for _, n := range function.NodeDef {
			if !seen[n.Device] {
				seen[n.Device] = true
				if name, err := device.ParseName(n.Device); err == nil && !slices.Contains(tasks, name.AddressSpace()) {
					tasks = append(tasks, name.AddressSpace()) // A malformed name is reported when the node is placed.
				}
			}
		}
	}
	return tasks
}

// Beyond returns the requests that the given task does not meet.
func (t Tasks) Beyond(task device.Name) Tasks {
	return slices.DeleteFunc(slices.Clone(t), func(request device.Name) bool { return request.Matches(task) })
}

// Include reports whether the task meets any of the requests.
func (t Tasks) Include(task device.Name) bool {
	return slices.ContainsFunc(t, func(request device.Name) bool { return request.Matches(task) })
}
