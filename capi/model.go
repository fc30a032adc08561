package capi

import (
	"unsafe"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/run/model"
)

// cModel is a TF_Model.
type cModel struct {
	*model.Model
	// lent holds the names and lists that the model has handed out.
	lent cStrings
}

// cModelOptions is a TF_ModelOptions.
type cModelOptions struct {
	tags              array[cString]
	tagCount, threads int32
	precision         cString
	reserved          [4]uint64
}

// cModelSpec is a TF_ModelSpec.
type cModelSpec struct {
	name, tensorName cString
	dtype            tensor.DType
	rank             int32
	dims             array[int]
	// optional fills a bool and the padding after it, so that equal specs have equal bytes.
	optional uint64
}

var models = handle.NewOwningTable("TF_Model", func(m *cModel) {
	m.Close()
	m.lent.free()
})

func (o *cModelOptions) settings() (settings model.Settings) {
	if o == nil {
		return settings
	}
	if o.reserved != [len(o.reserved)]uint64{} {
		status.Refusef("the reserved fields of options must be zero")
	}
	settings.Threads = int(o.threads)
	if o.tags != 0 || o.tagCount != 0 {
		settings.Tags = copyStrings(o.tags.slice(int(o.tagCount), "tags"), "an element of tags")
	}
	if o.precision != 0 {
		settings.Precision = new(status.Must(layer.ParsePrecision("precision", o.precision.view())))
	}
	return settings
}

func TF_LoadModel(path string, options array[cModelOptions]) *cModel {
	protectSignalHandlers()
	return &cModel{Model: status.Must(model.Open(path, options.orNil().settings()))}
}

func TF_CloseModel(c *call, m *cModel) {
	m.Cancel()
	c.finish(m.Close)
}

func TF_DeleteModel(given token) {
	if m, use := models.Find(given); m != nil {
		defer use.End() // The last call that uses the model frees it.
		m.Cancel()
	}
	models.Delete(given, "model")
}

// lend returns a copy of elements that lasts as long as the model. Equal lists share one copy.
func lend[E any](m *cModel, elements []E) array[E] {
	size := len(elements) * int(unsafe.Sizeof(*new(E)))
	return array[E](m.lent.get(unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), size)))
}

func (m *cModel) lendSpecs(specs []model.Spec, count *int32) array[cModelSpec] {
	lent := lend(m, mapSlice(specs, func(spec model.Spec) cModelSpec {
		described := cModelSpec{name: m.lent.get(spec.Name), tensorName: m.lent.get(spec.Tensor), dtype: spec.DType, rank: -1}
		if spec.Shape.Ranked {
			described.rank, described.dims = int32(len(spec.Shape.Dims)), lend(m, spec.Shape.Dims)
		}
		if spec.Optional {
			described.optional = 1
		}
		return described
	}))
	*count = int32(len(specs))
	return lent
}

func (m *cModel) runner(signature cString) *model.Runner {
	return status.Must(m.Runner(signature.view()))
}

func TF_ModelSignatures(m *cModel, count *int32) array[cString] {
	names := mapSlice(m.SignatureNames(), m.lent.get)
	*count = int32(len(names))
	return lend(m, names)
}

func TF_ModelInputs(m *cModel, signature cString, count *int32) array[cModelSpec] {
	*count = 0
	return m.lendSpecs(m.runner(signature).Inputs, count)
}

func TF_ModelOutputs(m *cModel, signature cString, count *int32) array[cModelSpec] {
	*count = 0
	return m.lendSpecs(m.runner(signature).Outputs, count)
}

func TF_ModelVariables(m *cModel, count *int32) array[cModelSpec] {
	return m.lendSpecs(m.Variables(), count)
}

func TF_DataTypeName(dtype tensor.DType) cString {
	if !dtype.Valid() {
		dtype = tensor.Invalid
	}
	return lastingStrings.get(model.TypeName(dtype))
}

func TF_ModelGraphTensor(m *cModel, name string) array[cModelSpec] {
	return m.lendSpecs([]model.Spec{status.Must(m.FindTensor(name))}, new(int32))
}

func TF_ModelReadVariable(m *cModel, name string) token {
	value := status.Must(m.ReadVariable(name))
	defer value.Release()
	return newTensor(value)
}

func TF_ModelSave(m *cModel, folder string) { status.Check(m.Save(folder)) }
