//go:build !amd64

package simd

func withMatrixUnit() []*Narrow { return nil }
