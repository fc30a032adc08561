package all

import (
	"flag"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"libtfgo/internal/race"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

var (
	trialsPerOp = flag.Int("trials", race.Scale(120), "how many sets of inputs each op is tried on")
	seed        = flag.Uint64("seed", 1, "the seed of the inputs")
)

// allocationLimit makes a huge size an error, as it would be on a small machine.
const allocationLimit = 1 << 20

// TestEveryOpSurvivesAnyInput runs each registered op on random dtypes, attributes, shapes and values. The op may fail,
// but must not panic, hang, leak, touch memory outside its tensors and scratch space, change a shared input or
// contradict its shape rule.
//
// Inputs that are wholly random would seldom pass an op's first check. So each trial varies an earlier one that met a
// new outcome, and takes the hint where an error says what shape it wanted. Each op must succeed at least once, so
// that more than its checks are tried. To search further: go test ./runtime/kernels/all -seed 2 -trials 2000
func TestEveryOpSurvivesAnyInput(t *testing.T) {
	t.Chdir(t.TempDir()) // Ops write files, and all their paths are relative.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	buffer.LowerLimit(allocationLimit)
	defer buffer.LowerLimit(0)
	guardAllBlocks(t)
	names, sources, starters := op.Registered(), sources{}, starters()
	slices.SortStableFunc(names, func(a, b string) int { return turn(a) - turn(b) })
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			silence(t)
			debug.SetPanicOnFault(true)
			hash := fnv.New64a()
			hash.Write([]byte(name))
			explore(t, &generator{rand.New(rand.NewPCG(*seed, hash.Sum64())), op.Lookup(name), sources}, starters[name])
		})
	}
}

func registeredSignatures() (all []*op.Signature) {
	for _, name := range op.Registered() {
		all = append(all, op.Lookup(name))
	}
	return all
}

// turn puts the ops that make objects before those that change them, and those before the ones that read them.
func turn(name string) int {
	signature := op.Lookup(name)
	hasObject := func(args []*tfpb.OpDef_ArgDef) bool {
		return slices.ContainsFunc(args, func(arg *tfpb.OpDef_ArgDef) bool {
			return arg.IsRef || isObject(tensor.DType(arg.Type))
		})
	}
	switch takes := hasObject(signature.InputArg); {
	case !takes && (hasObject(signature.OutputArg) || encoders.MatchString(name)):
		return 0
	case takes && (hasObject(signature.OutputArg) || signature.OutputArg == nil):
		return 1
	}
	return 2
}

// silence drops what ops print, until the test ends.
func silence(t *testing.T) {
	stdout, stderr := os.Stdout, os.Stderr
	null := status.Must(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	os.Stdout, os.Stderr = null, null
	t.Cleanup(func() {
		os.Stdout, os.Stderr = stdout, stderr
		null.Close()
	})
}

// explore tries one op. The starter may be nil.
func explore(t *testing.T, g *generator, starter *trial) {
	const freshEvery, extremesEvery, maxAccepted = 12, 100, 32
	// The search for a first success does not count among the trials.
	const searchTrials = 20_000
	var novel, accepted, extremes []*trial
	var last *trial
	var hint error
	seen, faults := map[string]bool{}, map[string]bool{}
	mustSucceed := !slices.Contains(neverSucceed, g.signature.Name)
	for number, left := 0, *trialsPerOp; left > 0 && (len(accepted) > 0 || number < searchTrials); number++ {
		if (len(accepted) > 0 || !mustSucceed) && len(extremes) == 0 {
			left--
		}
		next := g.repaired(last, hint)
		switch {
		case number == 0 && starter != nil:
			next = starter
		case len(extremes) > 0:
			next, extremes = extremes[0], extremes[1:]
		case next != nil:
		case len(novel) == 0 || number%freshEvery == 0:
			next = g.fresh()
		case len(accepted) > 0 && g.IntN(4) > 0:
			next = g.varied(pick(g.Rand, accepted))
		default: // Later outcomes tend to come from deeper in the op.
			next = g.varied(novel[max(g.IntN(len(novel)), g.IntN(len(novel)))])
		}
		result := next.attempt(next == starter)
		if next == starter && result.err != nil {
			t.Errorf("the starter fails: %v", result.err)
		}
		if kind := wording(result.fault); result.fault != "" && !faults[kind] {
			faults[kind] = true
			t.Errorf("%s\n%v", result.fault, next)
		}
		last, hint = next, result.err
		if hint == nil && (len(accepted) == 0 || g.oneIn(extremesEvery)) && len(extremes) == 0 {
			extremes = g.extremes(next)
		}
		switch {
		case result.fault != "":
		case result.err == nil && len(accepted) < maxAccepted:
			accepted = append(accepted, next)
		case result.err == nil:
			accepted[g.IntN(maxAccepted)] = next
		}
		if kind := result.kind(); !seen[kind] && result.fault == "" {
			seen[kind], novel = true, append(novel, next)
		}
		g.sources.add(g.Rand, next, result.objects)
	}
	if len(accepted) == 0 && mustSucceed {
		t.Errorf("every trial was refused, the last with: %v\nAdd a starter for the op.", hint)
	}
}

// wording returns the start of a message without its numbers and shapes.
func wording(message string) string {
	const kept = 60
	message, _, _ = strings.Cut(message, "; the inputs")
	message = strings.Map(func(r rune) rune {
		if r < 'A' || r == '[' || r == ']' {
			return -1
		}
		return r
	}, message)
	return message[:min(len(message), kept)]
}
