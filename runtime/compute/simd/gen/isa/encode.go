package isa

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// Encoding is an instruction on three vector registers that Go's assembler lacks. A routine uses the similar one of
// AVX-512 VNNI in its place, so that avo can choose the registers, and WriteEncoding then puts in the bytes.
type Encoding struct {
	name, feature string
	// prefix is 1 for 66 and 2 for F3. The opcode is in the map 0F38.
	prefix, opcode byte
}

// The encodings. The first two are the forms for 256 bits that need no AVX-512.
var (
	DotBytes   = Encoding{"VPDPBUSD", "AVX-VNNI", 1, 0x50}
	DotWords   = Encoding{"VPDPWSSD", "AVX-VNNI", 1, 0x52}
	DotBFloats = Encoding{"VDPBF16PS", "AVX512BF16", 2, 0x52}
)

var (
	standIn         = regexp.MustCompile(`VPDP\w+ +([YZ])(\d+), [YZ](\d+), [YZ](\d+)`)
	standInFeatures = regexp.MustCompile(`(AVX512VL, )?AVX512VNNI`)
)

// apply rewrites the text of a routine.
func (e Encoding) apply(routine string) string {
	routine = standInFeatures.ReplaceAllString(routine, e.feature)
	return standIn.ReplaceAllStringFunc(routine, func(line string) string {
		found := standIn.FindStringSubmatch(line)
		var registers [3]byte
		for i := range registers {
			number, err := strconv.Atoi(found[2+i])
			check(err)
			registers[i] = byte(number)
		}
		_, operands, _ := strings.Cut(line, " ")
		return fmt.Sprintf("%s // %s %s", e.data(found[1] == "Z", registers), e.name, strings.TrimSpace(operands))
	})
}

// data returns the directives for the bytes of the instruction. The registers are in Go's order.
func (e Encoding) data(is512 bool, registers [3]byte) string {
	const map0F38, length256, length512 = 2, 1 << 2, 2 << 5
	last, first, dst := registers[0], registers[1], registers[2]
	inverted := func(register byte, bit int) byte { return ^register >> bit & 1 }
	extensions := inverted(dst, 3)<<7 | inverted(last, 4)<<6 | inverted(last, 3)<<5 | map0F38
	source := ^first&15<<3 | length256 | e.prefix // EVEX has the bit of length256 always set.
	modRM := 0xc0 | dst&7<<3 | last&7
	long := func(a, b, c, d byte) string { return fmt.Sprintf("LONG $0x%02x%02x%02x%02x", d, c, b, a) }
	if !is512 {
		return fmt.Sprintf("%s; BYTE $0x%02x", long(0xc4, extensions, source, e.opcode), modRM)
	}
	prefix := long(0x62, extensions|inverted(dst, 4)<<4, source, length512|inverted(first, 4)<<3)
	return fmt.Sprintf("%s; WORD $0x%02x%02x", prefix, modRM, e.opcode)
}

// PrefetchToWrite fetches a line and takes it from the other cores, so that a store need not wait for them. The address
// has no index. Go's assembler lacks PREFETCHW, so PREFETCHT2 stands in for it until encodePrefetches.
func PrefetchToWrite(line operand.Op) { build.PREFETCHT2(line) }

var (
	prefetchStandIn  = regexp.MustCompile(`PREFETCHT2 +(\d*)\((\w+)\)`)
	generalRegisters = strings.Fields("AX CX DX BX SP BP SI DI R8 R9 R10 R11 R12 R13 R14 R15")
)

func encodePrefetches(routine string) string {
	return prefetchStandIn.ReplaceAllStringFunc(routine, func(line string) string {
		const rex, baseAndOffset, noIndex = 0x40, 0x8c, 0x20
		found := prefetchStandIn.FindStringSubmatch(line)
		base := slices.Index(generalRegisters, found[2])
		return fmt.Sprintf("LONG $0x%02x0d0f%02x; BYTE $0x%02x; LONG $%s // PREFETCHW %[4]s(%s)",
			baseAndOffset, rex|base>>3, noIndex|base&7, cmp.Or(found[1], "0"), found[2])
	})
}
