// Package race lets a test allow for the race detector. `make test` runs every test under it, and runs the packages
// whose tests import this one again without it.
package race

import "testing"

// Skip leaves out a test that counts allocations, or limits or fills memory, as the detector takes memory of its own.
func Skip(t *testing.T) {
	if enabled {
		t.Skip("the race detector takes memory of its own")
	}
}

// Scale returns how many rounds a heavy test should run: a twentieth under the detector.
func Scale(rounds int) int {
	if enabled {
		return max(rounds/20, 1)
	}
	return rounds
}
