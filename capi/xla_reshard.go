package capi

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/reshard"
	"libtfgo/runtime/xla/service"
)

func keyOf(t *cTensor) reshard.Key {
	value := t.value()
	defer value.Release()
	return status.Must(reshard.ParseKey(value))
}

// retainOptional returns a new reference to an executable, or nil for NULL.
func retainOptional(given token, argument string) *service.Executable {
	if given == 0 {
		return nil
	}
	e, use := executables.Get(given, argument)
	defer use.End()
	return e.Retain()
}

func TF_CompilationCacheInsert(s *cService, main *cExecutable, givenSharding, givenUnsharding token) token {
	sharding := retainOptional(givenSharding, "sharding")
	defer sharding.Release()
	unsharding := retainOptional(givenUnsharding, "unsharding")
	defer unsharding.Release()
	key := status.Must(s.cache.Insert(main.Executable, sharding, unsharding)).Tensor()
	defer key.Release()
	return newTensor(key)
}

func TF_CompilationCacheRelease(s *cService, key *cTensor) {
	status.Check(s.cache.Release(keyOf(key)))
}

func TFE_ContextSetLocalService(ctx *eager.Context, s *cService) {
	status.Check(reshard.Attach(ctx.Resources(), s.cache))
}

func TF_ReshardCheckIsValidKey(key *cTensor) { keyOf(key) }

func TF_ReshardIsDefaultKey(given *cTensor) bool {
	value := given.value()
	defer value.Release()
	key, err := reshard.ParseKey(value)
	return err == nil && key.IsDefault()
}

func TF_ReshardGetComputationCacheEntry(
	s *cService, given *cTensor, target reshard.Target, output array[cBuffer],
) token {
	key, base := keyOf(given), output.orNil()
	base.checkEmpty()
	made := newExecutable(s.cache.Fetch(key, target))
	if base != nil {
		base.overwrite([]byte(key.RendezvousBase))
	}
	return made
}

// resourcesOf waits for the ops that this thread has queued, and returns the resource that each handle names.
func resourcesOf(c *call, ctx *eager.Context, given []token) []*resource.Handle {
	status.Check(c.eagerThread().Executor(ctx).Wait())
	return mapSlice(given, func(each token) *resource.Handle {
		h, use := tensorHandles.Get(each, "a variable")
		defer use.End()
		value := computed(h)
		named := resource.OnlyHandle(value)
		if named == nil {
			status.Refusef("a variable must be the handle of a resource, got %v", value)
		}
		return named
	})
}

func TF_ReshardBuildInputBuffers(c *call, ctx *eager.Context, variables []token, shape *cShape, ordinal int) token {
	device := status.Must(status.Must(reshard.HostOf(ctx.Resources())).Service.Device(ordinal))
	return newShapedBuffer(reshard.BuildInputBuffers(device, resourcesOf(c, ctx, variables), shape.Shape))
}

func TF_ReshardUpdateOutputVariables(
	c *call, ctx *eager.Context, result *cShapedBuffer, dims array[array[int]], ranks array[int32], variables []token,
) {
	host := status.Must(reshard.HostOf(ctx.Resources()))
	var shapes []tensor.Shape
	if dims != 0 || ranks != 0 {
		for i, rank := range ranks.slice(len(variables), "output_num_dims") {
			sizes := dims.slice(len(variables), "output_dims")[i]
			shapes = append(shapes, sizes.slice(int(rank), "an element of output_dims"))
		}
	}
	status.Check(host.UpdateOutputVariables(result.Buffer, shapes, resourcesOf(c, ctx, variables)))
	shapedBuffers.TryDelete(token(result.Token))
}

func TF_ReshardFlushProgramMemory(s *cService, ordinal int) { s.device(ordinal).FlushPrograms() }
func TF_ReshardPerformCompaction(s *cService, ordinal int)  { status.Check(s.device(ordinal).Compact()) }
