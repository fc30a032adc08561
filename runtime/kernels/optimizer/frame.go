package optimizer

import (
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// frame is the memory that a program runs on. Each thread has a copy, with temporaries of its own.
type frame struct {
	size                  int // Of an element.
	uniforms, temporaries unsafe.Pointer
	state                 [maxVariables]unsafe.Pointer
	gradient              unsafe.Pointer
}

// span returns count elements of a value. At and from are where the block starts in the variables and the gradient.
func (f *frame) span(v value, at, from, count int) prim.Span {
	switch v.area {
	case uniform:
		return prim.Span{Data: unsafe.Add(f.uniforms, v.index*f.size), Count: 1}
	case temporary:
		return prim.Span{Data: unsafe.Add(f.temporaries, v.index*blockBytes), Count: count}
	case state:
		return prim.Span{Data: unsafe.Add(f.state[v.index], at*f.size), Count: count}
	}
	return prim.Span{Data: unsafe.Add(f.gradient, from*f.size), Count: count}
}

func (f *frame) run(steps []step, at, from, count int) {
	for i := range steps {
		var operands prim.Operands
		for j, operand := range steps[i].operands {
			operands[j] = f.span(operand, at, from, count)
		}
		steps[i].loop.Run(f.span(steps[i].result, at, from, count), operands)
	}
}

// newFrame computes the uniforms. The caller fills in the variables and the gradient.
func (p *program) newFrame(c *op.Call) frame {
	f := frame{size: p.dtype.Size(), uniforms: c.Temp(p.dtype, p.uniforms).Pointer()}
	for _, l := range p.loads {
		from := prim.Span{Data: unsafe.Pointer(l.constant), Count: 1}
		if l.constant == nil {
			from.Data = c.In(l.input).Pointer()
		}
		l.loop.Run(f.span(l.result, 0, 0, 1), prim.Operands{from})
	}
	f.run(p.once, 0, 0, 1)
	return f
}

// equip gives the frame temporaries, which the caller must free.
func (p *program) equip(f *frame) buffer.Scratch[byte] {
	scratch := buffer.NewScratch[byte](p.temporaries * blockBytes)
	f.temporaries = unsafe.Pointer(unsafe.SliceData(scratch.Data))
	return scratch
}

// update changes count neighbouring elements of the variables.
func (p *program) update(f *frame, at, from, count int) {
	for done, block := 0, blockBytes/f.size; done < count; done += block {
		f.run(p.steps, at+done, from+done, min(block, count-done))
	}
}
