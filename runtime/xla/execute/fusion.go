package execute

import (
	"unsafe"

	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/xla/program"
)

func bindFusion(s *program.Step) routine {
	views := make([]loop.View, len(s.Operands))
	for i, o := range s.Operands {
		views[i] = o.View.View
	}
	layout := loop.Bind(s.Code()).Over(s.Params[0], s.Params[1], views)
	return func(f *frame) {
		var room [16]unsafe.Pointer
		addresses := room[:0]
		for i := range s.Operands {
			addresses = append(addresses, f.at(&s.Operands[i]))
		}
		layout.Run(f.team, addresses)
	}
}
