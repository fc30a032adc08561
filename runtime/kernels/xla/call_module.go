package xla

import (
	"slices"
	"sync"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/xla/compile"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/stablehlo"
)

// The calling conventions. They differ in what a module may contain, and not in how it is called on one device.
const (
	oldestConvention = 4
	newestConvention = 10
)

func init() {
	op.Register(op.Def{
		Name: "XlaCallModule", Types: op.Types{"Tin": hlo.ElementTypes, "Tout": hlo.ElementTypes}, New: newCallModule,
	})
}

// callee is the module of an XlaCallModule, and how to call it.
type callee struct {
	convention                int
	platforms, disabledChecks []string
	// read parses the module on its first call, since an op is also built only for its shape rule.
	read func() (*stablehlo.Module, error)
}

func newCallee(a *op.Attrs) *callee {
	// Tokens are told by their type. The functions are for a custom call, which is named if the module has it.
	a.Ignore("has_token_input_output", "function_list", "use_shardy_partitioner")
	data := a.Bytes("module")
	return &callee{
		convention: a.Int("version"), platforms: a.Strings("platforms"), disabledChecks: a.Strings("disabled_checks"),
		read: sync.OnceValues(func() (*stablehlo.Module, error) { return stablehlo.Read(data) }),
	}
}

func newCallModule(a *op.Attrs) op.Kernel {
	declared := append([]tensor.Partial{}, a.Shapes("Sout")...)
	if outputs := len(a.Types("Tout")); len(declared) != outputs {
		status.Refusef("Sout has %d shapes, and Tout %d dtypes", len(declared), outputs)
	}
	k := &compiled{build: newCallee(a).refine, declared: declared}
	return k.kernel(a)
}

// platformIndex returns the first argument of a module for several platforms, and else stablehlo.NoPlatform.
func platformIndex(platforms, disabledChecks []string) int {
	index := slices.Index(platforms, "CPU")
	if index < 0 && len(platforms) > 0 && !slices.Contains(disabledChecks, "platform") {
		status.Throw(status.Errorf(status.NotFound, `the module is for the platforms %.40q, and libtfgo runs on "CPU"; `+
			`export it with native_serialization_platforms=["cpu"]`, platforms))
	}
	if len(platforms) <= 1 {
		return stablehlo.NoPlatform
	}
	return max(index, 0)
}

func checkConvention(version int) {
	if version < oldestConvention || version > newestConvention {
		status.Throw(status.Unimplementedf(
			"the module has version %d of the calling convention, and this library has %d to %d",
			version, oldestConvention, newestConvention))
	}
}

func (e *callee) refine(_ *op.Shapes, _ *op.Env, arguments []hlo.Argument) *hlo.Module {
	checkConvention(e.convention)
	platform := platformIndex(e.platforms, e.disabledChecks)
	return status.Must(e.read()).Refine(stablehlo.Options{
		Arguments: arguments, Platform: platform, Evaluate: compile.Evaluate,
		SkipAssertions: slices.Contains(e.disabledChecks, "shape_assertions"),
	})
}

// Lacking returns the ops, custom calls and types that libtfgo lacks to run the module of a node, if that is an
// XlaCallModule. The error says why else the module cannot run.
func Lacking(node *tfpb.NodeDef) (_ []string, err error) {
	defer status.Catch(&err)
	if node.Op != "XlaCallModule" {
		return nil, nil
	}
	values := node.Attr
	texts := func(name string) []string {
		return slicex.Map(values[name].GetList().GetS(), func(text []byte) string { return string(text) })
	}
	checkConvention(int(values["version"].GetI()))
	platform := platformIndex(texts("platforms"), texts("disabled_checks"))
	return status.Must(stablehlo.Read(values["module"].GetS())).Lacking(platform)
}
