// Package simd holds the innermost loops: each does one tile or one slice, in assembly for each instruction set and
// in Go for the rest. Blocking, packing and threads belong to package prim.
package simd

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"libtfgo/runtime/base/status"
)

// Level is an instruction set.
type Level int

// The levels. On one architecture, a higher level includes the lower ones.
const (
	Go Level = iota
	NEON
	AVX2
	AVX512
	numLevels
)

var levelNames = [numLevels]string{Go: "go", NEON: "neon", AVX2: "avx2", AVX512: "avx512"}

func (l Level) String() string { return levelNames[l] }

// Supported returns the levels that this CPU can run, lowest first.
func Supported() []Level {
	levels := []Level{Go}
	if runtime.GOARCH == "arm64" {
		levels = append(levels, NEON)
	}
	if x := cpu.X86; x.HasAVX2 && x.HasFMA && x.HasBMI2 && x.HasF16C {
		levels = append(levels, AVX2)
		if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL {
			levels = append(levels, AVX512)
		}
	}
	return levels
}

var active, errSetting = choose(os.Getenv("TFGO_ISA"))

// choose returns the highest supported level that the named one does not exclude.
func choose(name string) (Level, error) {
	levels := Supported()
	if name = strings.ToLower(strings.TrimSpace(name)); name == "" {
		return slices.Max(levels), nil
	}
	limit := Level(slices.Index(levelNames[:], name))
	if limit < 0 {
		return Go, status.Invalidf("TFGO_ISA is %q, and must be one of %s", name, strings.Join(levelNames[:], ", "))
	}
	return slices.Max(slices.DeleteFunc(levels, func(l Level) bool { return l > limit })), nil
}

// Active returns the level in use: the CPU's best, capped by TFGO_ISA.
func Active() Level { return active }

// CheckSetting returns an error if TFGO_ISA names no level.
func CheckSetting() error { return errSetting }

// ForEachLevel runs body with each supported level active in turn. It is for tests, with nothing else running.
func ForEachLevel(body func(Level)) {
	defer func(before Level) { active = before }(active)
	for _, active = range Supported() {
		body(active)
	}
}
