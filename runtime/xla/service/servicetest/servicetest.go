// Package servicetest writes small HLO modules, and starts services, for tests. It throws on failure.
package servicetest

import (
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service"
)

// New returns a service with a replica for each device. A limit of zero is none.
func New(devices, memoryLimit int) *service.Service {
	options := service.Options{Platform: "Host", Devices: devices, Replicas: devices, MemoryLimit: memoryLimit}
	return status.Must(service.New(options))
}

// Module returns a module that applies an elementwise opcode to count parameters of one shape or, with no opcode,
// returns the first. The result may take the place of the first parameter.
func Module(opcode string, shape hlo.Shape, count int) []byte {
	const mayAlias = 1
	entry := &xlapb.HloComputationProto{Name: "main", Id: 1, RootId: 1}
	signature := &xlapb.ProgramShapeProto{Result: shape.Proto()}
	root := &xlapb.HloInstructionProto{Name: "root", Opcode: opcode, Shape: shape.Proto(), Id: int64(count + 1)}
	for number := range int64(count) {
		entry.Instructions = append(entry.Instructions,
			&xlapb.HloInstructionProto{
				Name: "x", Opcode: "parameter", Shape: shape.Proto(), Id: number + 1, ParameterNumber: number,
			})
		signature.Parameters, root.OperandIds = append(signature.Parameters, shape.Proto()), append(root.OperandIds, number+1)
	}
	if opcode != "" {
		entry.Instructions, entry.RootId = append(entry.Instructions, root), root.Id
	}
	return status.Must(proto.Marshal(&xlapb.HloModuleProto{
		Name: "test", Computations: []*xlapb.HloComputationProto{entry}, EntryComputationId: entry.Id,
		HostProgramShape: signature,
		InputOutputAlias: &xlapb.HloInputOutputAliasProto{Entries: []*xlapb.HloInputOutputAliasProto_Entry{{Kind: mayAlias}}},
	}))
}

// Compile compiles a Module for all the service's replicas, with the layouts of the shapes.
func Compile(s *service.Service, opcode string, result hlo.Shape, arguments ...hlo.Shape) *service.Executable {
	module := Module(opcode, hlo.Array(result.DType, result.Dims...), len(arguments))
	return status.Must(s.Compile(module, arguments, service.BuildOptions{Result: &result, Replicas: s.Replicas()}))
}

// InLayout returns the shape with another layout.
func InLayout(shape hlo.Shape, minorToMajor ...int) hlo.Shape {
	shape.Layout = minorToMajor
	return shape
}
