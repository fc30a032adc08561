package compile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/xla/program"
)

func smallIntegers(random *rand.Rand, count int) []float64 {
	numbers := make([]float64, count)
	for i := range numbers {
		numbers[i] = float64(random.IntN(7) - 3)
	}
	return numbers
}

// squareOps make a matrix of side n out of two. The text has A and B for them, R for the result and N for the side.
var squareOps = []struct {
	text string
	at   func(a, b []float64, n, i, j int) float64
}{
	{"R = f32[N,N] add A B", func(a, b []float64, n, i, j int) float64 { return a[i*n+j] + b[i*n+j] }},
	{"R = f32[N,N] minimum A B", func(a, b []float64, n, i, j int) float64 { return min(a[i*n+j], b[i*n+j]) }},
	{"s = f32[N,N] sign A; p = f32[N,N] multiply s B; R = f32[N,N] add A p", func(a, b []float64, n, i, j int) float64 {
		return a[i*n+j] + max(min(a[i*n+j], 1), -1)*b[i*n+j]
	}},
	{"R = f32[N,N] transpose A | dimensions: [1,0]", func(a, _ []float64, n, i, j int) float64 { return a[j*n+i] }},
	{"R = f32[N,N] reverse A | dimensions: 1", func(a, _ []float64, n, i, j int) float64 { return a[i*n+n-1-j] }},
	{"m = f32[N] reduce B low @max | dimensions: 1; v = f32[N] negate m; w = f32[N,N] broadcast v | dimensions: 0; " +
		"R = f32[N,N] add A w",
		func(a, b []float64, n, i, j int) float64 { return a[i*n+j] - slices.Max(b[i*n:][:n]) }},
	{"m = f32[N] reduce A low @max | dimensions: 1; R = f32[N,N] broadcast m | dimensions: 1",
		func(a, _ []float64, n, _, j int) float64 { return slices.Max(a[j*n:][:n]) }},
	{"u = f32[1,N] dynamic-slice B zero zero | dynamic_slice_sizes: [1,N]; R = f32[N,N] dynamic-update-slice A u one zero",
		func(a, b []float64, n, i, j int) float64 {
			if i == 1 {
				return b[j]
			}
			return a[i*n+j]
		}},
}

// Random bodies of loops mix all that shares memory: fusion, updates in place, and states that change places.
func TestLoopsOfRandomOperations(t *testing.T) {
	const state, rounds = "(s32[],f32[N,N],f32[N,N],f32[N,N])", 3
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		n := []int{2, 5, 7, 9, 40, 40, 70, 200}[seed%8/(1+min(seed/16, 1))]
		body := "body:; s = " + state + " parameter; i = s32[] get-tuple-element s; zero = s32[] constant 0; " +
			"one = s32[] constant 1; low = f32[] constant -inf;"
		for k := range 3 {
			body += fmt.Sprintf("v%d = f32[N,N] get-tuple-element s | tuple_index: %d;", k, k+1)
		}
		var plan [][3]int
		for k := range random.IntN(8) {
			op := [3]int{random.IntN(len(squareOps)), random.IntN(k + 3), random.IntN(k + 3)}
			names := strings.NewReplacer("A", fmt.Sprint("v", op[1]), "B", fmt.Sprint("v", op[2]), "R", fmt.Sprint("v", k+3))
			plan, body = append(plan, op), body+names.Replace(squareOps[op[0]].text)+";"
		}
		next := [3]int{random.IntN(len(plan) + 3), random.IntN(len(plan) + 3), len(plan) + 2}
		text := body + fmt.Sprintf("j = s32[] add i one; r = %s tuple j v%d v%d v%d;", state, next[0], next[1], next[2]) +
			fmt.Sprintf("test:; s = %s parameter; i = s32[] get-tuple-element s; n = s32[] constant %d; "+
				"r = pred[] compare i n | comparison_direction: 'LT';", state, rounds) +
			"main:; x = f32[N,N] parameter; y = f32[N,N] parameter; z = f32[N,N] negate y; i = s32[] constant 0; " +
			"s = " + state + " tuple i z x y; w = " + state + " while s @body @test;" +
			"a = f32[N,N] get-tuple-element w | tuple_index: 1; c = f32[N,N] get-tuple-element w | tuple_index: 3; " +
			"r = (f32[N,N],f32[N,N]) tuple a c"

		x, y := smallIntegers(random, n*n), smallIntegers(random, n*n)
		values := [][]float64{slices.Clone(y), x, y}
		for i := range y {
			values[0][i] = -y[i]
		}
		for range rounds {
			for _, op := range plan {
				result := make([]float64, n*n)
				for i := range result {
					result[i] = squareOps[op[0]].at(values[op[1]], values[op[2]], n, i/n, i%n)
				}
				values = append(values, result)
			}
			values = [][]float64{values[next[0]], values[next[1]], values[next[2]]}
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			expectResults(t, strings.ReplaceAll(text, "N", fmt.Sprint(n)), [][]float64{x, y}, [][]float64{values[0], values[2]})
		})
	}
}

func TestWindowsOfAnyGeometry(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		n, size, stride := 1+random.IntN(40), 1+random.IntN(24), 1+random.IntN(12)
		dilation, spread := 1+random.IntN(2), 1+random.IntN(2)
		low, high := random.IntN(30)-4, random.IntN(30)-4
		x, want := smallIntegers(random, n), []float64{}
		for start := -low; start+(size-1)*dilation < (n-1)*spread+1+high; start += stride {
			total := 100.0
			for tap := range size {
				if at := start + tap*dilation; at >= 0 && at%spread == 0 && at/spread < n {
					total += x[at/spread]
				}
			}
			want = append(want, total)
		}
		expectResults(t, fmt.Sprintf("x = f32[%d] parameter; first = f32[] constant 100; "+
			"r = f32[%d] reduce-window x first @sum | window {dimensions "+
			"{size: %d stride: %d window_dilation: %d base_dilation: %d padding_low: %d padding_high: %d}}",
			n, len(want), size, stride, dilation, spread, low, high), [][]float64{x}, [][]float64{want})
	}
}

func TestProgramsAreShort(t *testing.T) {
	const counted = `body:; s = (s32[],f32[9999],f32[9999]) parameter; i = s32[] get-tuple-element s
		x = f32[9999] get-tuple-element s | tuple_index: 1
		unused = f32[9999] get-tuple-element s | tuple_index: 2; more = f32[9999] add unused x
		u = f32[1] constant 5; y = f32[9999] dynamic-update-slice x u i; one = s32[] constant 1
		j = s32[] add i one; r = (s32[],f32[9999],f32[9999]) tuple j y more
		test:; s = (s32[],f32[9999],f32[9999]) parameter; i = s32[] get-tuple-element s; n = s32[] constant 9
		r = pred[] compare i n | comparison_direction: 'LT'
		main:; x = f32[9999] parameter; i = s32[] constant 0; s = (s32[],f32[9999],f32[9999]) tuple i x x
		w = (s32[],f32[9999],f32[9999]) while s @body @test; r = f32[9999] get-tuple-element w | tuple_index: 1`
	for name, c := range map[string]struct {
		text           string
		steps, scratch int
	}{
		"softmax is one fusion": {`x = f32[64,500] parameter; low = f32[] constant -inf; zero = f32[] constant 0
			m = f32[64] reduce x low @max | dimensions: 1; wide = f32[64,500] broadcast m | dimensions: 0
			d = f32[64,500] subtract x wide; e = f32[64,500] exponential d; s = f32[64] reduce e zero @sum | dimensions: 1
			sums = f32[64,500] broadcast s | dimensions: 0; r = f32[64,500] divide e sums`, 1, 0},
		"constants fold": {
			"a = f32[2] constant 1 2; b = f32[2] exponential a; c = f32[] constant 0; r = f32[] reduce b c @sum | dimensions: 0",
			1, 0,
		},
		"a product reads a transpose in place": {
			"x = f32[8,9] parameter; t = f32[9,8] transpose x | dimensions: [1,0]; c = f32[9,8] copy t; " +
				"r = f32[9,9] dot t c | " + byRows,
			1, 0,
		},
		"temporaries share memory": {
			"x = f32[16,16] parameter;" + strings.Repeat("x2 = f32[16,16] dot x x | "+byRows+"; x = f32[16,16] copy x2;", 6),
			6, 2048,
		},
		"a loop updates its result in place, and drops unused state": {counted, 3, 512},
	} {
		e := mustCompile(t, moduleOf(c.text), Options{})
		if steps := len(program.Decode(e.Marshal()).Steps); steps != c.steps || e.ScratchBytes() > c.scratch {
			t.Errorf("%s: %d steps and %d bytes, want %d and at most %d", name, steps, e.ScratchBytes(), c.steps, c.scratch)
		}
	}
}
