package main

import (
	"testing"

	"libtfgo/runtime/base/status"
)

// Each step checks its own result.
func TestEachWorkloadGivesRightAnswers(t *testing.T) {
	for _, w := range workloads {
		if err := status.Try(func() { measure(w, w.size/1000) }); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
	}
}
