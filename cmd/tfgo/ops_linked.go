//go:build exports

package main

import "libtfgo/capi"

func init() { loadLibrary = capi.LoadLibrary }
