package main

import (
	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/apidef"
)

var apiDefMaps = handle.NewTable[apidef.Map]("TF_ApiDefMap")

func TF_GetAllOpList() (array[cBuffer], error) {
	list := &tfpb.OpList{}
	for signature := range op.Signatures() {
		list.Op = append(list.Op, signature.OpDef)
	}
	return newBuffer(list)
}

func TF_GetAllRegisteredKernels() (array[cBuffer], error) {
	return newBuffer(op.Kernels(op.Registered()...))
}

func TF_GetRegisteredKernelsForOp(name string) (array[cBuffer], error) {
	return newBuffer(op.Kernels(name))
}

func TF_OpIsStateful(name string) (int, error) {
	signature := op.Lookup(name)
	if signature == nil {
		return 0, status.Errorf(status.NotFound, "there is no op named %q", name)
	}
	if signature.IsStateful {
		return 1, nil
	}
	return 0, nil
}

func TF_NewApiDefMap(ops *cBuffer) *apidef.Map {
	return apidef.New(status.Must(parse[tfpb.OpList](ops.bytes())))
}
func TF_DeleteApiDefMap(m token) { apiDefMaps.Delete(m, "apimap") }

func TF_ApiDefMapPut(m *apidef.Map, text []byte) error { return m.Put(string(text)) }

func TF_ApiDefMapGet(m *apidef.Map, name []byte) (array[cBuffer], error) {
	if def := m.Get(string(name)); def != nil {
		return newBuffer(def)
	}
	return 0, nil
}

func TF_LoadLibrary(file string) (token, error) {
	return 0, status.Unimplementedf("cannot load %q: plugins are built for TensorFlow's C++, which libtfgo does not have", file)
}

func TF_LoadPluggableDeviceLibrary(file string) (token, error) { return TF_LoadLibrary(file) }

var errNoLibrary = status.Invalidf("lib_handle is not a TF_Library: none can be loaded")

func TF_GetOpList(token) (cBuffer, error) { return cBuffer{}, errNoLibrary }

func TF_DeleteLibraryHandle(library token) error {
	if library != 0 {
		return errNoLibrary
	}
	return nil
}

func TF_DeletePluggableDeviceLibraryHandle(library token) error {
	return TF_DeleteLibraryHandle(library)
}
