package optest

import (
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// maxStringsChecked bounds the comparisons of checkStringsDetached, which tries every pair.
const maxStringsChecked = 64

// checkStringsDetached fails if a string of the outputs is a part of a longer input, which it would keep in memory
// unless the op says so.
func checkStringsDetached(t TB, name string, inputs, outputs List) {
	t.Helper()
	if op.TraitsOf(name)&op.CutsStrings != 0 {
		return
	}
	sources := firstStrings(inputs)
	for _, text := range firstStrings(outputs) {
		isWhole, isPart := false, false
		for _, source := range sources {
			if startsWithin(text, source) {
				isWhole = isWhole || len(text) == len(source)
				isPart = isPart || len(text) < len(source)
			}
		}
		if isPart && !isWhole && text != "" {
			t.Errorf("the result %.40q of %s lies inside an input; the op needs the trait CutsStrings", text, name)
			return
		}
	}
}

func firstStrings(tensors List) (texts []string) {
	for _, t := range tensors {
		if t.DType() == tensor.String {
			texts = append(texts, tensor.Data[string](t)[:min(t.Count(), maxStringsChecked)]...)
		}
	}
	return texts
}

func startsWithin(text, source string) bool {
	offset := uintptr(unsafe.Pointer(unsafe.StringData(text))) - uintptr(unsafe.Pointer(unsafe.StringData(source)))
	return offset < uintptr(len(source))
}
