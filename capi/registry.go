package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/apidef"
)

var apiDefMaps = handle.NewTable[apidef.Map]("TF_ApiDefMap")

func TF_GetAllOpList() array[cBuffer] {
	list := &tfpb.OpList{}
	for signature := range op.Signatures() {
		list.Op = append(list.Op, signature.OpDef)
	}
	return newBuffer(list)
}

func TF_GetAllRegisteredKernels() array[cBuffer] {
	return newBuffer(op.Kernels(op.Registered()...))
}

func TF_GetRegisteredKernelsForOp(name string) array[cBuffer] {
	return newBuffer(op.Kernels(name))
}

func TF_OpIsStateful(name string) int {
	signature := op.Lookup(name)
	if signature == nil {
		status.Throw(status.Errorf(status.NotFound, "there is no op named %q", name))
	}
	return prim.OneIf(signature.IsStateful)
}

func TF_NewApiDefMap(ops *cBuffer) *apidef.Map {
	return apidef.New(parse[tfpb.OpList](ops.bytes()))
}
func TF_DeleteApiDefMap(m token) { apiDefMaps.Delete(m, "apimap") }

func TF_ApiDefMapPut(m *apidef.Map, text []byte) { status.Check(m.Put(string(text))) }

func TF_ApiDefMapGet(m *apidef.Map, name []byte) array[cBuffer] {
	if def := m.Get(string(name)); def != nil {
		return newBuffer(def)
	}
	return 0
}
