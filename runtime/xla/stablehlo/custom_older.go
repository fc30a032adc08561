package stablehlo

import (
	"fmt"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// olderCall describes a call of LAPACK as JAX wrote it before version 0.4.32. Its flags and sizes are scalar operands,
// which come before the arrays. The results that today's call lacks are a status of zero and working space.
type olderCall struct {
	arrays, results int
	// flags returns today's attributes, given a function that picks a letter by the value of an operand.
	flags func(pick func(operand int, letters string) int) []string
}

func flag(name string, value int) string { return fmt.Sprintf("%s = %d", name, value) }

func olderCallOf(routine string) (_ olderCall, exists bool) {
	type picker = func(int, string) int
	none := func(picker) []string { return nil }
	triangle := func(pick picker) []string { return []string{flag("uplo", pick(0, "UL")), flag("mode", 'V')} }
	call, exists := map[string]olderCall{
		"potrf": {1, 2, triangle}, "syevd": {1, 3, triangle}, "heevd": {1, 3, triangle}, "getrf": {1, 3, none},
		"geqrf": {1, 2, none}, "orgqr": {2, 1, none}, "ungqr": {2, 1, none},
		"gesdd": {1, 5, func(pick picker) []string {
			if pick(1, "NV") == 'N' {
				return []string{flag("mode", 'N')}
			}
			return []string{flag("mode", pick(0, "SA"))}
		}},
		"trsm": {2, 1, func(pick picker) []string {
			return []string{
				flag("side", pick(0, "RL")), flag("uplo", pick(1, "UL")), flag("trans_x", pick(2, "NTC")),
				flag("diag", pick(3, "NU")),
			}
		}},
	}[routine]
	return call, exists
}

// olderLapack returns what translates a target such as "lapack_sgetrf" or "blas_strsm", or nil.
func olderLapack(target string) func(*site) []value {
	library, name, _ := strings.Cut(target, "_")
	today := "lapack_" + name + "_ffi"
	if library != "lapack" && library != "blas" || !hlo.HasCustomCall(today) {
		return nil
	}
	call, exists := olderCallOf(name[1:])
	if !exists {
		return nil
	}
	return func(s *site) []value {
		shapes, inTuple := s.takeResultShapes()
		first := len(s.x) - call.arrays
		if len(shapes) < call.results || first < 1 {
			status.Refusef("%s has %d operands and %d results, which is too few", target, len(s.x), len(shapes))
		}
		flags := call.flags(func(operand int, letters string) int {
			return int(letters[min(uint(s.knownNumber(operand)), uint(len(letters)-1))])
		})
		arrays := s.x[first:]
		if library == "blas" {
			arrays = []value{arrays[0], s.scaled(s.operand(first+1), s.x[first-1])}
		}
		results := s.callTarget(today, flags, arrays, shapes[:call.results])
		for _, shape := range shapes[call.results:] {
			results = append(results, s.Broadcast(s.Convert(s.Number(tensor.Int32, 0), shape.DType), shape.Dims))
		}
		return s.tupled(results, inTuple)
	}
}
