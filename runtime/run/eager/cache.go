package eager

import (
	"encoding/binary"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/monitoring"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/observe/telemetry"
	"libtfgo/runtime/op"
)

const (
	recentKernels = 512
	// maxCacheBytes is the size at which the cache drops the kernels that keep no state.
	maxCacheBytes = 32 << 20
	// bytesPerKernel is roughly what a kernel takes beyond its attributes.
	bytesPerKernel = 2 << 10
)

type kernelKey struct {
	signature *op.Signature
	rest      string
}

type kernel struct {
	*op.Instance
	key    kernelKey
	values op.Values
	runs   *monitoring.CounterCell
	// keepsState marks a kernel that a new one could not replace, such as a seeded random op's.
	keepsState bool
	// resultDevices is set for a function whose nodes ask for devices of their own.
	resultDevices []*device.Device
}

// kernelCache finds the kernel for an op's name, attributes, input dtypes and device. A hit in the table of recent
// kernels takes no lock and writes nothing.
type kernelCache struct {
	recent [recentKernels]atomic.Pointer[kernel]

	mutex sync.Mutex
	all   map[kernelKey]*kernel
	bytes int
}

var keySeed = maphash.MakeSeed()

func (o *Op) appendKey(key []byte, placed *device.Device) []byte {
	key = append(append(key, o.signature.Name...), 0)
	key = binary.AppendUvarint(key, uint64(placed.Name.ID))
	key = binary.AppendUvarint(key, uint64(len(o.argLengths)))
	for _, length := range o.argLengths {
		key = binary.AppendUvarint(key, uint64(length))
	}
	for _, input := range o.inputs {
		key = append(key, byte(input.DType()))
	}
	return append(append(key, byte(tensor.Invalid)), o.attrs...)
}

func (c *kernelCache) get(o *Op, placed *device.Device) (*kernel, error) {
	o.key = o.appendKey(o.key[:0], placed)
	place := &c.recent[maphash.Bytes(keySeed, o.key)%recentKernels]
	if k := place.Load(); k != nil && k.key.signature == o.signature && k.key.rest == string(o.key) {
		telemetry.KernelCacheHits.Add(1)
		return k, nil
	}
	key := kernelKey{o.signature, string(o.key)}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	k := c.all[key]
	if k != nil {
		telemetry.KernelCacheHits.Add(1)
	} else {
		telemetry.KernelCacheMisses.Add(1)
		var err error
		if k, err = o.build(); err != nil {
			return nil, err
		}
		k.key = key
		c.add(k)
	}
	place.Store(k)
	return k, nil
}

func (c *kernelCache) add(k *kernel) {
	if c.bytes > maxCacheBytes {
		c.drop(func(old *kernel) bool { return !old.keepsState })
	}
	if c.all == nil {
		c.all = map[kernelKey]*kernel{}
	}
	c.all[k.key] = k
	c.bytes += bytesPerKernel + 2*len(k.key.rest)
}

func (c *kernelCache) drop(unwanted func(*kernel) bool) {
	maps.DeleteFunc(c.all, func(_ kernelKey, k *kernel) bool { return unwanted(k) })
	for i := range c.recent {
		c.recent[i].Store(nil)
	}
	c.bytes = 0
}

// forget is drop for a caller that does not hold the mutex.
func (c *kernelCache) forget(unwanted func(*kernel) bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.drop(unwanted)
}

// checkedValues returns all the attributes, if the inputs suit them.
func (o *Op) checkedValues() (op.Values, error) {
	values, err := o.completeValues()
	if err != nil {
		return nil, err
	}
	want, err := op.ArgTypes(o.signature.InputArg, values)
	if err != nil {
		return nil, err
	}
	return values, op.CheckInputs(o.signature, values, want, o.inputTypes())
}

func (o *Op) build() (_ *kernel, err error) {
	defer status.Catch(&err)
	values, err := o.checkedValues()
	if err != nil {
		return nil, err
	}
	signature := o.signature
	if missing := op.MissingKernel(signature, values); missing != "" {
		return nil, status.Unimplementedf("there is no kernel for %s", missing)
	}
	instance, err := op.Instantiate(signature, values, "")
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(instance.Outputs, tensor.DType.IsRef) {
		return nil, status.Errorf(status.FailedPrecondition,
			"an op with a reference output runs only in a graph; use the op for resources")
	}
	keepsState := signature.IsStateful && !signature.IsFunction && len(values["shared_name"].GetS()) == 0 &&
		instance.Binding() == nil // An op that compiles can always do so again.
	return &kernel{
		Instance: instance, values: values, runs: runsOf(signature), keepsState: keepsState,
		resultDevices: o.Context.resultDevices(signature, values),
	}, nil
}

// runsOf returns the counter of an op's runs. All functions share one: a program may make new functions for ever, and
// a counter is never freed.
func runsOf(signature *op.Signature) *monitoring.CounterCell {
	if signature.IsFunction {
		return telemetry.EagerOps("function")
	}
	return telemetry.EagerOps(signature.Name)
}

// completeValues returns the attributes with their defaults. TensorFlow's code for a missing attribute is NOT_FOUND,
// unless inputs are missing too.
func (o *Op) completeValues() (op.Values, error) {
	values, err := o.Values()
	if err != nil {
		return nil, err
	}
	args := o.signature.InputArg
	if !o.lengthsLost && len(o.argLengths) < len(args) && !slices.ContainsFunc(args[len(o.argLengths):], op.IsList) {
		return nil, status.Invalidf("expected %d inputs, got %d", len(o.inputs)+len(args)-len(o.argLengths), len(o.inputs))
	}
	complete, err := o.signature.Complete(values)
	unset := func(def *tfpb.OpDef_AttrDef) bool { return values[def.Name] == nil && def.DefaultValue == nil }
	if err != nil && len(o.argLengths) == len(args) && slices.ContainsFunc(o.signature.Attr, unset) {
		err = status.Errorf(status.NotFound, "%v", err)
	}
	return complete, err
}
