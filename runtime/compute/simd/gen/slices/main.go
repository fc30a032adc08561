// Command slices writes the routines that map, fold and walk slices, and the Go that installs them. Each routine is
// one formula, from which the loops for AVX2, AVX-512 and NEON are all made.
package main

import "log"

func main() {
	writeX86()
	writeNEON()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
