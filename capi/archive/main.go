// Command archive is package capi as an archive, from which the library is linked.
package main

import (
	"runtime"

	_ "libtfgo/capi"
	"libtfgo/runtime/base/parallel"
)

func init() { runtime.GOMAXPROCS(parallel.CPUs() + parallel.SpareProcessors) }

func main() {}
