package op

import (
	"strings"
	"testing"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/tensor"
)

func TestCutStringsAreCopiedWhereTheyWouldKeepMuchText(t *testing.T) {
	for _, c := range []struct {
		source, kept int
		copies       bool
	}{{100, 90, false}, {100, 5, true}, {limits.SharedTextBytes + 1, limits.SharedTextBytes, true}} {
		text := strings.Repeat("x", c.source)
		inputs, results := []*tensor.Tensor{tensor.Scalar(text)}, []*tensor.Tensor{tensor.Scalar(text[:c.kept])}
		if keepMuchAlive(results, inputs) != c.copies {
			t.Errorf("wrong for %+v", c)
		}
	}
}
