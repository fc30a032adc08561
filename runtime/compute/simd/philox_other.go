//go:build !amd64

package simd

func philoxOnVectors([][4]uint32, uint64, uint64, uint64) int { return 0 }
