// Package stablehlo reads StableHLO's portable artifacts, which are MLIR bytecode in the versioned dialect VHLO. For
// given shapes of the arguments it refines such a module into one of package hlo.
package stablehlo

import (
	"bytes"
	"fmt"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/lower"
	"libtfgo/runtime/xla/mlir"
)

// The versions of StableHLO that are known. VHLO only ever gains ops, so a module of a later minor version is read too,
// and is refused only for an op that it uses.
const (
	oldestVersion = "0.9.0"
	newestVersion = "1.17"
	newestMajor   = 1
)

// Module is a parsed artifact. It never changes, so any number of threads may refine it at once.
type Module struct {
	producer  string
	functions map[string]*function
	main      *function
}

type function struct {
	name string
	op   *mlir.Operation
	body *mlir.Block
}

// Is reports whether data is MLIR, as bytecode or as text. Read explains why it does not take the text.
func Is(data []byte) bool { return mlir.IsBytecode(data) || isText(data) }

func isText(data []byte) bool {
	start := bytes.TrimLeft(data[:min(len(data), 64)], "\ufeff \t\r\n")
	for _, word := range []string{"module ", "\"builtin.module\"", "func.func ", "#loc"} {
		if bytes.HasPrefix(start, []byte(word)) {
			return true
		}
	}
	return false
}

const howToSerialize = "in JAX, use jax.export.export(f)(*arguments).mlir_module_serialized"

// Wrapped returns the error for a file that has an artifact somewhere inside, or else nil.
func Wrapped(data []byte) error {
	if !bytes.Contains(data, []byte("StableHLO_v")) {
		return nil
	}
	return status.Invalidf("the module is StableHLO inside another format, as from Exported.serialize; %s", howToSerialize)
}

// Read parses an artifact, and keeps data. A damaged one is INVALID_ARGUMENT, and one that is too new UNIMPLEMENTED.
func Read(data []byte) (_ *Module, err error) {
	defer status.Catch(&err)
	if isText(data) {
		return nil, status.Invalidf("the module is MLIR's text, not a portable artifact of StableHLO; %s", howToSerialize)
	}
	file := mlir.Parse(data, checkVersion)
	top := file.Top.Operations
	if len(top) != 1 || top[0].String() != "builtin.module" || len(top[0].Regions) != 1 {
		return nil, status.Invalidf("the bytecode does not hold one module")
	}
	m := &Module{producer: file.Producer, functions: map[string]*function{}}
	for _, op := range top[0].Regions[0].Operations {
		status.Check(m.add(op))
	}
	m.main = m.function("main")
	m.inlinedSize(m.main.body, 0, map[*function]int{})
	return m, nil
}

func checkVersion(producer string) {
	var major int
	if _, err := fmt.Sscanf(producer, "StableHLO_v%d.", &major); err == nil && major > newestMajor {
		status.Throw(status.Unimplementedf("the module, from %.40q, is too new: this library knows StableHLO %s to %s",
			producer, oldestVersion, newestVersion))
	}
}

// add notes a function. The other things in a module, such as meshes, mean nothing on one device.
func (m *Module) add(op *mlir.Operation) (err error) {
	defer status.Catch(&err)
	switch {
	case op.Dialect == "func":
		return status.Invalidf("the module is plain MLIR bytecode, not a portable artifact of StableHLO; %s", howToSerialize)
	case op.Dialect != "vhlo":
		return nil
	case op.Operation != "func_v1":
		return m.lacks(op)
	}
	name := attributesOf(op).get("sym_name").text()
	if len(op.Regions) != 1 || m.functions[name] != nil {
		return status.Invalidf("the function %.200q is defined twice, or has not one body", name)
	}
	m.functions[name] = &function{name, op, &op.Regions[0]}
	return nil
}

func (m *Module) function(name string) *function {
	if m.functions[name] == nil {
		status.Refusef("the module has no function %.200q", name)
	}
	return m.functions[name]
}

// lacks returns the error for an op that is not implemented.
func (m *Module) lacks(op *mlir.Operation) error {
	return status.Unimplementedf("the op %.80v is not implemented; the module is from %.40q, and this library knows "+
		"StableHLO %s to %s", op.Name, m.producer, oldestVersion, newestVersion)
}

// callees returns the functions that an op names.
func (m *Module) callees(op *mlir.Operation) (functions []*function) {
	if op.Dialect != "vhlo" || kindOf(op) == nil {
		return nil
	}
	switch unversioned(op) {
	case "call":
		return []*function{m.function(attributesOf(op).get("callee").text())}
	case "composite":
		return []*function{m.function(attributesOf(op).get("decomposition").text())}
	case "custom_call":
		for _, name := range attributesOf(op).get("called_computations").list() {
			functions = append(functions, m.function(name.text()))
		}
	}
	return functions
}

// inlinedSize counts ops and their operands, so that calls which multiply are refused before they take any memory.
// Sizes has zero for the functions that are being counted.
func (m *Module) inlinedSize(block *mlir.Block, depth int, sizes map[*function]int) int {
	checkDepth(depth)
	size := 1
	for _, op := range block.Operations {
		size += 1 + (len(op.Operands)+len(op.Results))/4
		for i := range op.Regions {
			size += m.inlinedSize(&op.Regions[i], depth+1, sizes)
		}
		for _, callee := range m.callees(op) {
			known, seen := sizes[callee]
			if seen && known == 0 {
				status.Refusef("the function %.200q calls itself", callee.name)
			} else if !seen {
				sizes[callee] = 0
				sizes[callee] = m.inlinedSize(callee.body, depth+1, sizes)
			}
			size += sizes[callee]
		}
		lower.CheckWork(size)
	}
	return size
}

func checkDepth(depth int) {
	if depth > limits.XLANesting {
		status.Refusef("calls and regions are nested more than %d deep", limits.XLANesting)
	}
}
