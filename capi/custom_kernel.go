package capi

import (
	"cmp"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/custom"
)

// cKernel is a TF_KernelBuilder, and then the kernel that it has registered.
type cKernel struct {
	def                      *tfpb.KernelDef
	create, compute, destroy uintptr
	async                    bool
}

var kernelBuilders = handle.NewTable[cKernel]("TF_KernelBuilder")

func TF_NewKernelBuilder(opName, device string, create, compute, destroy uintptr) *cKernel {
	return &cKernel{
		def:     &tfpb.KernelDef{Op: opName, DeviceType: device},
		create:  create,
		compute: compute,
		destroy: destroy,
	}
}

func TF_NewAsyncKernelBuilder(opName, device string, create, compute, destroy uintptr) *cKernel {
	k := TF_NewKernelBuilder(opName, device, create, compute, destroy)
	k.async = true
	return k
}

func TF_DeleteKernelBuilder(builder token) { kernelBuilders.Delete(builder, "builder") }

func TF_KernelBuilder_TypeConstraint(k *cKernel, attr string, dtype tensor.DType) {
	if !dtype.Valid() {
		status.Throw(status.Unimplementedf("a kernel cannot be for the dtype %v", dtype))
	}
	k.def.Constraint = append(k.def.Constraint,
		&tfpb.KernelDef_AttrConstraint{Name: attr, AllowedValues: op.Value([]tensor.DType{dtype})})
}

func TF_KernelBuilder_Priority(k *cKernel, priority int32) { k.def.Priority = priority }
func TF_KernelBuilder_Label(k *cKernel, label string)      { k.def.Label = label }

func TF_KernelBuilder_HostMemory(k *cKernel, arg string) {
	k.def.HostMemoryArg = append(k.def.HostMemoryArg, arg)
}

func TF_RegisterKernelBuilder(c *call, name cString, builder token) {
	TF_RegisterKernelBuilderWithKernelDef(c, 0, name, builder)
}

func TF_RegisterKernelBuilderWithKernelDef(c *call, serialized, _ cString, builder token) {
	c.register(func() *tfpb.OpDef {
		k := consume(kernelBuilders, builder, "builder")
		if serialized != 0 {
			k.def = parse[tfpb.KernelDef]([]byte(serialized.view()))
		}
		if k.compute == 0 {
			status.Refusef("the compute function of the kernel for %s is NULL", k.def.Op)
		}
		status.Must(messages.Marshal(k.def)) // One bad name must not spoil the list of all kernels.
		op.AddKernel(op.ForeignKernel{Def: k.def, Blocks: k.async, New: k.instantiate})
		return nil
	})
}

// kernelNode is a kernel with the state that it has made for one node.
type kernelNode struct {
	*cKernel
	// def has the name, the op, the inputs and the attributes of the node.
	def     *tfpb.NodeDef
	state   uintptr
	strings cStrings
}

func (k *cKernel) instantiate(instance *op.Instance) func(*op.Call) {
	keeper := new(custom.Keeper[*kernelNode])
	return func(c *op.Call) {
		node, done := keeper.Use(c.Env.Resources, func() *kernelNode { return k.newNode(instance, c.Env) })
		node.run(c, instance, done)
	}
}

// newNode calls the create function, and throws if that reports a failure.
func (k *cKernel) newNode(instance *op.Instance, env *op.Env) *kernelNode {
	name := instance.Signature.Name
	node := &kernelNode{cKernel: k, def: &tfpb.NodeDef{
		Name: cmp.Or(instance.Node, name), Op: name, Input: instance.Sources, Device: env.Device.FullName,
		Attr: instance.Values(),
	}}
	if k.create == 0 {
		return node
	}
	c := newConstruction(node, instance.Signature)
	lent := constructions.Add(c)
	node.state = callCreate(k.create, lent)
	constructions.TryDelete(lent)
	if failure := c.failure.Load(); failure != nil {
		node.Close()
		status.Throw(*failure)
	}
	return node
}

// Close calls the delete function.
func (n *kernelNode) Close() {
	callCallback(n.destroy, n.state)
	n.strings.free()
}

// stringView is a TF_StringView.
type stringView struct {
	data   cString
	length int
}

// view returns a copy of text that lasts as long as the node's state.
func (n *kernelNode) view(text string) stringView { return stringView{n.strings.get(text), len(text)} }
