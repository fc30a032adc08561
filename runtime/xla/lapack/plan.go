// Package lapack is the LAPACK that JAX calls on a CPU, on batches of row-major matrices. It has the signature of each
// routine, and runs it on compute/factor.
package lapack

import (
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// routine describes one call. Its arrays are words such as "Tmn". The capital is the dtype: T that of the call, R its
// real form, C its complex form and I int32. The small letters are the dimensions that follow those of the batch.
// Equal letters are equal sizes; k is the less of m and n, and j is n-1.
type routine struct {
	// names are LAPACK's, without the letter for the dtype: for real numbers, and for complex ones.
	names        [2]string
	takes, gives string
	// flags lists the attributes of the call, each with the letters that it may be. Without letters it is a number.
	flags     string
	onReal    func(*member[float64])
	onComplex func(*member[complex128])
}

type names = [2]string

// Stored programs hold the places in this list, so new routines go at the end.
var routines = [...]routine{
	{names{"potrf", "potrf"}, "Tnn", "Tnn I", "uplo=LU", cholesky[float64], cholesky[complex128]},
	{
		names{"trsm", "trsm"}, "Trr Tmn", "Tmn", "side=LR uplo=LU trans_x=NTC diag=NU",
		solveTriangular[float64], solveTriangular[complex128],
	},
	{names{"getrf", "getrf"}, "Tmn", "Tmn Ik I", "", factorLU[float64], factorLU[complex128]},
	{names{"geqrf", "geqrf"}, "Tmn", "Tmn Tk", "", factorQR[float64], factorQR[complex128]},
	{names{"geqp3", "geqp3"}, "Tmn In", "Tmn In Tk", "", factorPivotedQR[float64], factorPivotedQR[complex128]},
	{names{"orgqr", "ungqr"}, "Tmn Tr", "Tmn", "", formQ[float64], formQ[complex128]},
	{names{"ormqr", "unmqr"}, "Tmn Tr Tuv", "Tuv", "left transpose", multiplyByQ[float64], multiplyByQ[complex128]},
	{names{"syevd", "heevd"}, "Tnn", "Tnn Rn I", "mode=NV uplo=LU", hermitianEigen[float64], hermitianEigen[complex128]},
	{names{"gesdd", "gesdd"}, "Tmn", "Tmn Rk Tmu Tvn I", "mode=NSA", singularValues[float64], singularValues[complex128]},
	{names{"gesvd", "gesvd"}, "Tmn", "Tmn Rk Tmu Tvn I", "mode=NSA", singularValues[float64], singularValues[complex128]},
	{names{0: "geev"}, "Tnn", "Rn Rn Cnn Cnn I", "compute_left=NV compute_right=NV", realEigen, nil},
	{names{1: "geev"}, "Tnn", "Cn Cnn Cnn I", "compute_left=NV compute_right=NV", nil, complexEigen},
	{names{0: "gees"}, "Tnn", "Tnn Tnn Rn Rn I I", "mode=NV sort=N", realSchur, nil},
	{names{1: "gees"}, "Tnn", "Tnn Tnn Cn I I", "mode=NV sort=N", nil, complexSchur},
	{names{"gehrd", "gehrd"}, "Tnn", "Tnn Tj I", "low high", hessenberg[float64], hessenberg[complex128]},
	{names{"sytrd", "hetrd"}, "Tnn", "Tnn Rn Rj Tj I", "uplo=LU", tridiagonal[float64], tridiagonal[complex128]},
	{names{"gtsv", "gtsv"}, "Tn Tn Tn Tnr", "Tn Tn Tn Tnr I", "", solveTridiagonal[float64], solveTridiagonal[complex128]},
}

// dtypeLetters are the first letters of LAPACK's names, in the order of dtypes.
const dtypeLetters = "sdcz"

var dtypes = []tensor.DType{tensor.Float32, tensor.Float64, tensor.Complex64, tensor.Complex128}

// Target returns the target of a custom call of a routine whose name is the same for all dtypes.
func Target(name string, dtype tensor.DType) string {
	return "lapack_" + string(dtypeLetters[slices.Index(dtypes, dtype)]) + name + "_ffi"
}

// find returns the place of a target's routine, or -1.
func find(target string) (place int, dtype tensor.DType) {
	name, hasPrefix := strings.CutPrefix(target, "lapack_")
	name, hasSuffix := strings.CutSuffix(name, "_ffi")
	if !hasPrefix || !hasSuffix || len(name) < 2 || !strings.Contains(dtypeLetters, name[:1]) {
		return -1, tensor.Invalid
	}
	kind := strings.Index(dtypeLetters, name[:1])
	return slices.IndexFunc(routines[:], func(r routine) bool { return r.names[kind/2] == name[1:] }), dtypes[kind]
}

// Has reports whether a target such as "lapack_sgetrf_ffi" is implemented.
func Has(target string) bool {
	place, _ := find(target)
	return place >= 0
}

// Array is an operand or a result.
type Array struct {
	DType tensor.DType
	Dims  tensor.Shape
}

// sizeLetters are the dimensions that do not follow from others.
const sizeLetters = "mnruv"

// Plan is a call with all its sizes and flags.
type Plan struct {
	routine int
	dtype   tensor.DType
	count   int // Of the members of the batch.
	sizes   [len(sizeLetters)]int
	flags   [4]int
}

// NewPlan returns the plan of a call for which Has holds. It throws if the arrays or the flags do not suit the routine.
func NewPlan(target string, flags map[string]int, operands, results []Array) *Plan {
	p := &Plan{}
	p.routine, p.dtype = find(target)
	r := &routines[p.routine]
	takes, gives := strings.Fields(r.takes), strings.Fields(r.gives)
	if len(operands) != len(takes) || len(results) != len(gives) || len(operands[0].Dims) < len(takes[0])-1 {
		status.Refusef("%s takes %d arrays and gives %d, and has %v and %v",
			target, len(takes), len(gives), operands, results)
	}
	for i, flag := range strings.Fields(r.flags) {
		name, _, _ := strings.Cut(flag, "=")
		value, isSet := flags[name]
		if !isSet {
			status.Refusef("%s needs the attribute %s", target, name)
		}
		p.flags[i] = value
	}
	batch := slices.Clip(operands[0].Dims[:len(operands[0].Dims)-len(takes[0])+1])
	words, arrays := slices.Concat(takes, gives), slices.Concat(operands, results)
	p.count = batch.Count()
	for i, word := range slices.Backward(words) {
		p.bind(word, arrays[i].Dims)
	}
	for i, word := range words {
		want := p.arrayOf(word)
		want.Dims = append(batch, want.Dims...)
		if arrays[i].DType != want.DType || !arrays[i].Dims.Equal(want.Dims) {
			status.Refusef("array %d among the operands and results of %s is %v, and must be %v", i, target, arrays[i], want)
		}
	}
	if !p.flagsSuit() {
		status.Refusef("%s cannot have the attributes %v for the operands %v", target, flags, operands)
	}
	return p
}

// bind takes the sizes of a word's letters from the last dimensions.
func (p *Plan) bind(word string, dims []int) {
	for back := 1; back < len(word) && back <= len(dims); back++ {
		if place := strings.IndexByte(sizeLetters, word[len(word)-back]); place >= 0 {
			p.sizes[place] = dims[len(dims)-back]
		}
	}
}

func (p *Plan) size(letter byte) int {
	switch letter {
	case 'k':
		return min(p.size('m'), p.size('n'))
	case 'j':
		return max(p.size('n')-1, 0)
	}
	return p.sizes[strings.IndexByte(sizeLetters, letter)]
}

// arrayOf returns what a word stands for in one member of the batch.
func (p *Plan) arrayOf(word string) Array {
	kind := slices.Index(dtypes, p.dtype)
	forms := [...]tensor.DType{p.dtype, dtypes[kind%2], dtypes[kind%2+2], tensor.Int32}
	array := Array{DType: forms[strings.IndexByte("TRCI", word[0])]}
	for _, letter := range []byte(word[1:]) {
		array.Dims = append(array.Dims, p.size(letter))
	}
	return array
}

// arrays returns the operands and the results of one member of the batch.
func (p *Plan) arrays() (operands, results []Array) {
	for word := range strings.FieldsSeq(routines[p.routine].takes) {
		operands = append(operands, p.arrayOf(word))
	}
	for word := range strings.FieldsSeq(routines[p.routine].gives) {
		results = append(results, p.arrayOf(word))
	}
	return operands, results
}

// flagsSuit checks the flags, and the sizes that depend on them or on each other.
func (p *Plan) flagsSuit() bool {
	r := &routines[p.routine]
	for i, flag := range strings.Fields(r.flags) {
		_, letters, isLetter := strings.Cut(flag, "=")
		if isLetter && !strings.ContainsFunc(letters, func(letter rune) bool { return int(letter) == p.flags[i] }) {
			return false
		}
	}
	m, n, k, first := p.size('m'), p.size('n'), p.size('k'), p.flags[0]
	switch r.names[0] {
	case "trsm":
		return first == 'L' && p.size('r') == m || first == 'R' && p.size('r') == n
	case "orgqr":
		return p.size('r') <= n && n <= m
	case "ormqr":
		return p.size('r') <= k && (first != 0 && p.size('u') == m || first == 0 && p.size('v') == m)
	case "gesdd", "gesvd":
		bases := [2]int{p.size('u'), p.size('v')}
		return first == 'N' || first == 'S' && bases == [2]int{k, k} || first == 'A' && bases == [2]int{m, n}
	case "gehrd":
		return first == 1 && p.flags[1] == n
	}
	return true
}

// Params returns the plan as the numbers that a program stores.
func (p *Plan) Params() []int {
	return slices.Concat([]int{p.routine, int(p.dtype), p.count}, p.sizes[:], p.flags[:])
}

// FromParams undoes Params, and reports whether the numbers are a plan for the given results and operands. Those are
// flat, and have one element in place of none.
func FromParams(params []int, flat []Array) (_ *Plan, ok bool) {
	p := &Plan{}
	if len(params) != len(p.Params()) || slices.Min(params) < 0 {
		return nil, false
	}
	p.routine, p.dtype, p.count = params[0], tensor.DType(params[1]), params[2]
	copy(p.sizes[:], params[3:])
	copy(p.flags[:], params[3+len(p.sizes):])
	kind := slices.Index(dtypes, p.dtype)
	if p.routine >= len(routines) || kind < 0 || routines[p.routine].names[kind/2] == "" || p.count == 0 ||
		!p.flagsSuit() {
		return nil, false
	}
	operands, results := p.arrays()
	return p, slices.EqualFunc(slices.Concat(results, operands), flat, func(want, got Array) bool {
		count, err := append(want.Dims, p.count).CheckedCount()
		return err == nil && got.DType == want.DType && got.Dims.Count() == max(count, 1)
	}) && operands[0].Dims.Count() > 0
}

// String returns the array as messages show a tensor.
func (a Array) String() string { return a.DType.String() + a.Dims.String() }
