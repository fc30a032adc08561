package all

import (
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// words are the strings of inputs and attributes. None is an absolute path, leads out of a folder or names a host.
var words = []string{
	"", "a", "1", "b c", "-2.5", "é\xff", ",", "NHWC", "NCHW", "UTF-8",
	"ab,bc->ac", "...a->a...", "union", "ROW_SPLITS", "(a*)b", "%s",
	"stderr", "FIRST_DIM_SIZE", "VALUE_ROWIDS", "RD", "lanczos3",
	"NEAREST", "BILINEAR", "farmhash64", "wav", "Relu", "BiasAdd", "1 0,1",
	"\x0a\x09\x0a\x07\x0a\x01a\x12\x02\x1a\x00", "\x08\x01\x12\x04\x12\x02\x08\x02",
	"\x89PNG\r\n\x1a\n", "\xff\xd8\xff", "GIF89a", "BM", "RIFF",
}

func word(number int) string { return words[uint(number)%uint(len(words))] }

var (
	smallNumbers   = []int{0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7, -1, -1, -2}
	extremeNumbers = []int{
		math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64, 1 << 16, 1 << 32, 1 << 40, 1 << 62, -1 << 40,
	}
	likelyDTypes = []tensor.DType{tensor.Float32, tensor.Int64, tensor.Int32, tensor.String}
)

// sources holds a few ways to make an object for each op that has shown one.
type sources map[string][]source

func (s sources) add(random *rand.Rand, t *trial, objects []source) {
	const perOp, maxDepth = 6, 2
	if len(objects) == 0 || t.depth() > maxDepth {
		return
	}
	if known := s[t.signature.Name]; len(known) < perOp {
		s[t.signature.Name] = append(known, pick(random, objects))
	} else {
		known[random.IntN(perOp)] = pick(random, objects)
	}
}

// generator makes the trials of one op.
type generator struct {
	*rand.Rand
	signature *op.Signature
	sources   sources
}

func (g *generator) oneIn(count int) bool { return g.IntN(count) == 0 }

func (g *generator) number() int {
	switch g.IntN(12) {
	case 0, 1:
		return pick(g.Rand, extremeNumbers)
	case 2:
		return g.IntN(len(words))
	}
	return pick(g.Rand, smallNumbers)
}

func (g *generator) size() int {
	return pick(g.Rand, []int{0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 9, 17, 33})
}

func repeated[T any](count int, draw func() T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = draw()
	}
	return values
}

func (g *generator) dims() []int {
	return repeated(pick(g.Rand, []int{0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 5, 6, 9}), g.size)
}

func (g *generator) dtype(def *tfpb.OpDef_AttrDef) tensor.DType {
	allowed := op.AllowedTypes(def)
	if narrowed, ok := op.Definition(g.signature.Name).Types[def.Name]; ok && allowed&narrowed != 0 {
		allowed &= narrowed
	}
	if likely := pick(g.Rand, likelyDTypes); likely.Is(allowed) && !g.oneIn(4) {
		return likely
	}
	return pick(g.Rand, slices.Collect(allowed.Members()))
}

func (g *generator) partial() tensor.Partial {
	if g.oneIn(4) {
		return tensor.Partial{}
	}
	dims := g.dims()
	if len(dims) > 0 && g.oneIn(3) {
		dims[g.IntN(len(dims))] = pick(g.Rand, []int{tensor.Unknown, tensor.Unknown, 1 << 40})
	}
	return tensor.Ranked(dims)
}

func (g *generator) isListLength(attr string) bool {
	return slices.ContainsFunc(slices.Concat(g.signature.InputArg, g.signature.OutputArg),
		func(arg *tfpb.OpDef_ArgDef) bool { return arg.NumberAttr == attr })
}

// attr returns a value of the right type. The number of tensors in a list of inputs or outputs stays small.
func (g *generator) attr(def *tfpb.OpDef_AttrDef) *tfpb.AttrValue {
	text := func() string {
		if allowed := def.GetAllowedValues().GetList().GetS(); allowed != nil {
			return string(pick(g.Rand, allowed))
		}
		return pick(g.Rand, words)
	}
	float := func() float32 {
		return pick(g.Rand, []float32{0, 0.5, 1, 2, -1, 1e-30, 3e38, float32(math.Inf(1)), float32(math.NaN())})
	}
	dtype, function := func() tensor.DType { return g.dtype(def) }, &tfpb.NameAttrList{Name: "f"}
	length := int(def.Minimum) + pick(g.Rand, []int{0, 0, 1, 1, 2})
	switch def.Type {
	case "int":
		if g.isListLength(def.Name) {
			return op.Value(length)
		}
		return op.Value(g.number())
	case "list(int)": // Mostly strides and windows, which are 1 at both ends.
		ints := slices.Repeat([]int{1}, max(pick(g.Rand, []int{0, 1, 2, 4, 4, 4, 5, 5, 8}), int(def.Minimum)))
		for i := range ints {
			if inner := i > 0 && i < len(ints)-1; inner && g.oneIn(2) || g.oneIn(8) {
				ints[i] = g.number()
			}
		}
		return op.Value(ints)
	}
	return op.Value(map[string]func() any{
		"bool": func() any { return g.oneIn(2) }, "list(bool)": func() any { return make([]bool, length) },
		"float": func() any { return float() }, "list(float)": func() any { return repeated(length, float) },
		"string": func() any { return text() }, "list(string)": func() any { return repeated(length, text) },
		"type": func() any { return dtype() }, "list(type)": func() any { return repeated(length, dtype) },
		"shape": func() any { return g.partial() }, "list(shape)": func() any { return repeated(length, g.partial) },
		"func":       func() any { return function },
		"list(func)": func() any { return slices.Repeat([]*tfpb.NameAttrList{function}, length) },
		"tensor": func() any {
			return &tfpb.TensorProto{
				Dtype: tfpb.DataType(dtype()), TensorShape: g.partial().Proto(), FloatVal: repeated(length, float),
			}
		},
	}[def.Type]())
}

func (g *generator) fresh() *trial {
	t := &trial{signature: g.signature, attrs: op.Values{}, args: make([][]operand, len(g.signature.InputArg))}
	for _, def := range g.signature.Attr {
		t.attrs[def.Name] = def.DefaultValue
		if def.DefaultValue == nil || g.oneIn(6) {
			t.attrs[def.Name] = g.attr(def)
		}
	}
	size := pick(g.Rand, []int{1, 2, 2, 3})
	g.fit(t, slices.Repeat([]int{size}, len(g.dims())))
	return t
}

// fit gives a trial the inputs that its attributes call for. New ones have the given shape.
func (g *generator) fit(t *trial, dims []int) {
	for i, arg := range g.signature.InputArg {
		types := status.Must(op.ArgTypes([]*tfpb.OpDef_ArgDef{arg}, t.attrs))
		for n, dtype := range types {
			if n == len(t.args[i]) {
				t.args[i] = append(t.args[i], operand{
					dims: dims, numbers: pick(g.Rand, [][]int{{0, 0}, {1, 1}, {0, 1}, {1, 2}, {2, 2}}),
				})
			}
			if o := &t.args[i][n]; o.dtype != dtype {
				o.dtype, o.source = dtype, g.source(dtype)
			}
		}
		t.args[i] = t.args[i][:len(types)]
	}
}

var (
	nameParts = regexp.MustCompile(`[A-Z][a-z]{2,}`)
	// What the encoders write is worth giving to the decoders.
	encoders = regexp.MustCompile(`^(Encode|Serialize)`)
	decoders = regexp.MustCompile(`^(Decode|Deserialize|Parse|Extract)`)
)

func isObject(dtype tensor.DType) bool { return dtype.IsRef() || dtype.Is(tensor.Objects) }

// source returns a way to make an object of a dtype, mostly by an op whose name is like this one's. It may be nil.
func (g *generator) source(dtype tensor.DType) *source {
	if !isObject(dtype) && (dtype != tensor.String || !decoders.MatchString(g.signature.Name)) ||
		dtype != tensor.Variant && g.oneIn(4) {
		return nil
	}
	var best *source
	names, parts, bestScore := slices.Sorted(maps.Keys(g.sources)), nameParts.FindAllString(g.signature.Name, -1), 0
	for _, name := range names {
		candidate, score := pick(g.Rand, g.sources[name]), 1+g.IntN(100)
		for _, part := range parts {
			if strings.Contains(name, part) {
				score += 60
			}
		}
		if candidate.dtype == dtype && score > bestScore {
			best, bestScore = &candidate, score
		}
	}
	return best
}

// clone returns a copy of t, and its operands. They still share their slices with those of t.
func (t *trial) clone() (*trial, []*operand) {
	clone, operands := &trial{t.signature, maps.Clone(t.attrs), slices.Clone(t.args), t.before, t.peer}, []*operand{}
	for i, arg := range t.args {
		clone.args[i] = slices.Clone(arg)
		for n := range arg {
			operands = append(operands, &clone.args[i][n])
		}
	}
	return clone, operands
}

// varied returns t with one change or a few.
func (g *generator) varied(t *trial) *trial {
	t, operands := t.clone()
	switch defs := g.signature.Attr; {
	case len(defs) > 0 && (len(operands) == 0 || g.oneIn(4)):
		def := pick(g.Rand, defs)
		t.attrs[def.Name] = g.attr(def)
		g.fit(t, g.dims())
	case len(operands) == 0:
	case g.oneIn(3):
		g.resize(operands)
	default:
		g.vary(pick(g.Rand, operands), pick(g.Rand, operands))
	}
	if g.oneIn(4) {
		return g.varied(t)
	}
	return t
}

// extremes returns t with each integer attribute, and each input of integers, at either end of its range in turn.
// Overflows hide there, and chance would seldom try them all.
func (g *generator) extremes(t *trial) (all []*trial) {
	for _, extreme := range []int{math.MinInt64, math.MaxInt64} {
		for _, def := range g.signature.Attr {
			changed, _ := t.clone()
			if ints := slices.Clone(t.attrs[def.Name].GetList().GetI()); len(ints) > 0 {
				ints[len(ints)/2] = int64(extreme)
				changed.attrs[def.Name] = &tfpb.AttrValue{Value: &tfpb.AttrValue_List{List: &tfpb.AttrValue_ListValue{I: ints}}}
				all = append(all, changed)
			} else if def.Type == "int" && !g.isListLength(def.Name) {
				changed.attrs[def.Name] = op.Value(extreme)
				all = append(all, changed)
			}
		}
		for i, o := range slices.Concat(t.args...) {
			if o.dtype == tensor.Int32 || o.dtype == tensor.Int64 {
				changed, operands := t.clone()
				operands[i].numbers = slices.Clone(o.numbers)
				operands[i].numbers[g.IntN(len(o.numbers))] = extreme >> (64 - 8*o.dtype.Size())
				all = append(all, changed)
			}
		}
	}
	return all
}

// resize changes one size wherever it occurs, which keeps operands in agreement. Now and then it makes one size zero
// and another huge.
func (g *generator) resize(operands []*operand) {
	model := pick(g.Rand, operands).dims
	if len(model) == 0 {
		return
	}
	replace := func(axis, to int) {
		everywhere := g.oneIn(2)
		for _, o := range operands {
			o.dims = slices.Clone(o.dims)
			for i, size := range o.dims {
				if size == model[axis] && (everywhere && !slices.Contains(o.dims[:i], to) || i == axis) {
					o.dims[i] = to
				}
			}
		}
	}
	axes := g.Perm(len(model))
	if len(axes) == 1 || g.oneIn(2) {
		replace(axes[0], g.size())
		return
	}
	replace(axes[0], 0)
	if !g.oneIn(3) {
		replace(axes[1], pick(g.Rand, []int{math.MaxInt32, 1 << 40, 1 << 40, math.MaxInt64}))
	}
}

func (g *generator) vary(o, other *operand) {
	o.made = nil
	if source := g.source(o.dtype); (source != nil || o.source != nil) && (o.source != nil || g.oneIn(4)) {
		o.source = source
		return
	}
	switch g.IntN(10) {
	case 0:
		o.dims = g.dims()
	case 1:
		o.dims = other.dims
	case 2:
		o.dims = slices.Clone(o.dims)
		if len(o.dims) > 0 {
			o.dims[g.IntN(len(o.dims))] = g.size()
		}
	case 3: // The operand becomes the shape of the other.
		o.dims, o.numbers = []int{len(other.dims)}, append(slices.Clone(other.dims), 1)
	case 4:
		o.numbers = []int{0, 1, 2, 3, 4, 5}
	case 5:
		o.numbers = slices.Repeat([]int{g.number()}, 1+g.IntN(3))
	default:
		const maxNumbers = 6
		numbers := make([]int, min(max(tensor.Shape(o.dims).Count(), 2), maxNumbers))
		for i := range numbers {
			numbers[i] = o.numbers[i%len(o.numbers)]
		}
		numbers[g.IntN(len(numbers))], o.numbers = g.number(), numbers
	}
}

var shapeHint = regexp.MustCompile(
	`(\w+)(?:\[(\d+)\])? must (?:have rank (\d)\b|have (?:the )?shape \[([\d,?]*)\]|be a scalar)`)

// repaired returns t with the shape that its error asks of an input, or nil if that says no such thing.
func (g *generator) repaired(t *trial, err error) *trial {
	if err == nil || g.oneIn(8) {
		return nil
	}
	hint := shapeHint.FindStringSubmatch(err.Error())
	if hint == nil {
		return nil
	}
	arg := slices.IndexFunc(g.signature.InputArg, func(arg *tfpb.OpDef_ArgDef) bool { return arg.Name == hint[1] })
	index, _ := strconv.Atoi(hint[2])
	if arg < 0 || index >= len(t.args[arg]) {
		return nil
	}
	t, _ = t.clone()
	o := &t.args[arg][index]
	rank, _ := strconv.Atoi(hint[3])
	o.dims = slices.Concat(o.dims, slices.Repeat([]int{2}, rank))[:rank]
	for size := range strings.FieldsFuncSeq(hint[4], func(r rune) bool { return r == ',' }) {
		known, err := strconv.Atoi(strings.ReplaceAll(size, "?", "2"))
		if err != nil {
			return nil
		}
		o.dims = append(o.dims, known)
	}
	return t
}
