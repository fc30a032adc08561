package isa

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mmcloughlin/avo/build"
)

// simdDir is package simd, seen from the root of this module, where generators run.
const simdDir = ".."

// UseTypes lets signatures name the types that a file of package simd declares. The file must compile alone: the
// whole package does not until the declarations have been generated.
func UseTypes(name string) { build.Package(filepath.Join(simdDir, name)) }

var typeParameter = regexp.MustCompile(`\bT\b`)

// Func starts the routine Symbol(name). In the signature, T stands for the element type.
func (t Target) Func(name, signature string) {
	build.Function(t.Symbol(name))
	build.Attributes(build.NOSPLIT)
	build.SignatureExpr(typeParameter.ReplaceAllString(signature, t.Type()))
	build.Pragma("noescape")
}

// End ends a routine.
func End() {
	build.VZEROUPPER()
	build.RET()
}

// Write puts the routines in GROUP_amd64.s in package simd, and their declarations in GROUP_amd64.go.
func Write(group string) {
	base := filepath.Join(simdDir, group+"_amd64")
	check(flag.Set("out", base+".s"))
	check(flag.Set("stubs", base+".go"))
	check(flag.Set("pkg", "simd"))
	build.Generate()
	checkRegisters(base + ".s")
}

var needs512 = regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b|// Requires:.*AVX512`)

// checkRegisters fails if an AVX2 routine needs AVX-512. The allocator hands out Y16 and above without a warning.
func checkRegisters(path string) {
	text, err := os.ReadFile(path)
	check(err)
	for _, routine := range strings.Split(string(text), "\n// func ")[1:] {
		name, _, _ := strings.Cut(routine, "(")
		if found := needs512.FindString(routine); found != "" && strings.HasSuffix(name, AVX2.Name) {
			log.Fatalf("%s needs AVX-512: %s", name, found)
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
