package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/state/checkpoint"
)

// cCheckpoint is a TF_CheckpointReader.
type cCheckpoint struct {
	*checkpoint.Catalog
	strings cStrings
}

var checkpoints = handle.NewOwningTable("TF_CheckpointReader", func(c *cCheckpoint) { c.strings.free() })

func TF_NewCheckpointReader(path string) *cCheckpoint {
	return &cCheckpoint{Catalog: status.Must(checkpoint.Open(fileio.Anywhere, path))}
}

func TF_DeleteCheckpointReader(reader token)     { checkpoints.Delete(reader, "reader") }
func TF_CheckpointReaderSize(c *cCheckpoint) int { return len(c.Entries) }

func TF_CheckpointReaderGetVariable(c *cCheckpoint, index int) cString {
	if index < 0 || index >= len(c.Entries) {
		status.Refusef("the checkpoint has %d tensors, so there is no tensor %d", len(c.Entries), index)
	}
	return c.strings.get(c.Entries[index].Name)
}

func TF_CheckpointReaderHasTensor(c *cCheckpoint, name cString) int {
	_, err := c.Entry(name.view())
	return prim.OneIf(err == nil)
}

func TF_CheckpointReaderGetVariableDataType(c *cCheckpoint, name string) tensor.DType {
	return status.Must(c.Entry(name)).DType
}

func TF_CheckpointReaderGetVariableNumDims(c *cCheckpoint, name string) int {
	return len(status.Must(c.Entry(name)).Shape)
}

func TF_CheckpointReaderGetVariableShape(c *cCheckpoint, name string, dims []int) {
	shape := status.Must(c.Entry(name)).Shape
	if len(dims) != len(shape) {
		status.Refusef("num_dims is %d, and tensor %q has the shape %v", len(dims), name, shape)
	}
	copy(dims, shape)
}

func TF_CheckpointReaderGetTensor(c *cCheckpoint, name string) token {
	value := status.Must(c.Read(parallel.NewTeam(0), name))
	defer value.Release()
	return newTensor(value)
}
