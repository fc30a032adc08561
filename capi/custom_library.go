package capi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"libtfgo/capi/handle"
	"libtfgo/internal/warn"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op/custom"
)

// opLibrary is what a library has registered while it was loaded.
type opLibrary struct {
	ops tfpb.OpList
	// attempts counts the ops and kernels, refused ones included, and failure is the first refusal.
	attempts int
	failure  error
}

// cLibrary is a TF_Library.
type cLibrary struct{ opList cBuffer }

var libraries = handle.NewOwningTable("TF_Library", func(l *cLibrary) { free(uintptr(l.opList.data)) })

// loaded has each library by the loader's handle, since loading it again runs none of its code. The lock is held for
// the whole of a load.
var loaded struct {
	sync.Mutex
	byHandle map[uintptr]*opLibrary
}

// register runs what adds an op or a kernel, and notes the outcome for the library that the thread may be loading.
// Add returns the definition of an op, or nil.
func (c *call) register(add func() *tfpb.OpDef) {
	var def *tfpb.OpDef
	err := status.Try(func() { def = add() })
	if library := c.thread().loading; library != nil {
		library.attempts++
		library.failure = cmp.Or(library.failure, err)
		if def != nil {
			library.ops.Op = append(library.ops.Op, def)
		}
	}
	status.Check(err)
}

func TF_LoadLibrary(c *call, name string) *cLibrary {
	path, needed := status.Must(fileio.Path(name)), []string(nil)
	if path == "" {
		status.Refusef("library_filename is empty")
	}
	if strings.Contains(path, "/") {
		needed = status.Must(custom.Inspect(path))
	}
	// A host such as Python keeps this library's names to itself, so that they stay apart from a TensorFlow's. That can
	// last only if the library of ops asks for this one by name.
	if !slices.ContainsFunc(needed, namesThisLibrary) {
		offerFunctions()
	}
	library := c.thread().load(path)
	status.Check(library.failure)
	result := &cLibrary{}
	result.opList.fillWith(&library.ops)
	return result
}

func (t *threadState) load(path string) *opLibrary {
	outer, library := t.loading, &opLibrary{}
	if outer == nil { // One library's constructor may load another.
		loaded.Lock()
		defer loaded.Unlock()
	}
	t.loading = library
	defer func() { t.loading = outer }()
	opened, complaint := openLibrary(path)
	if opened == 0 {
		status.Throw(custom.Explain(path, complaint))
	}
	if earlier := loaded.byHandle[opened]; earlier != nil {
		return earlier
	}
	if loaded.byHandle == nil {
		loaded.byHandle = map[uintptr]*opLibrary{}
	}
	loaded.byHandle[opened] = library
	library.start(path, opened)
	if library.failure != nil {
		library.failure = fmt.Errorf("%s: %w", path, library.failure)
	}
	return library
}

// start calls the entry point of a library whose constructors have run.
func (l *opLibrary) start(path string, opened uintptr) {
	for _, entry := range []string{"SE_InitPlugin", "TFNPD_InitPlugin", "TF_InitGraph", "TF_InitProfiler"} {
		if findSymbol(opened, entry) != 0 {
			l.failure = status.Unimplementedf("it has %s, and libtfgo takes only ops and kernels from a library", entry)
			return
		}
	}
	if entry := findSymbol(opened, "TF_InitKernel"); entry != 0 && l.attempts == 0 {
		callWithoutArguments(entry)
	}
	if l.attempts == 0 {
		warn.Printf("%s has registered no op and no kernel; it should do so in TF_InitKernel or in a constructor", path)
	}
}

func TF_GetOpList(library *cLibrary) cBuffer {
	return cBuffer{data: library.opList.data, length: library.opList.length}
}

func TF_DeleteLibraryHandle(library token) { libraries.Delete(library, "lib_handle") }

func TF_LoadPluggableDeviceLibrary(c *call, name string) *cLibrary { return TF_LoadLibrary(c, name) }
func TF_DeletePluggableDeviceLibraryHandle(library token)          { TF_DeleteLibraryHandle(library) }
