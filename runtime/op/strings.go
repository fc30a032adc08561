package op

import (
	"libtfgo/internal/limits"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// keepMuchAlive reports whether strings that were cut from the inputs could keep far more text alive than they have.
func keepMuchAlive(results, inputs []*tensor.Tensor) bool {
	const leastShare = 4
	given, longest := textBytes(inputs)
	if longest > limits.SharedTextBytes {
		return true
	}
	kept, _ := textBytes(results)
	return kept*leastShare < given
}

func textBytes(tensors []*tensor.Tensor) (total, longest int) {
	for _, t := range tensors {
		if t.DType() != tensor.String {
			continue
		}
		for _, text := range tensor.Data[string](t) {
			total, longest = total+len(text), max(longest, len(text))
		}
	}
	return total, longest
}

func detachStrings(team parallel.Team, results []*tensor.Tensor) (err error) {
	defer status.Catch(&err)
	const costPerString = 32
	for _, result := range results {
		if result.DType() == tensor.String {
			texts := tensor.Data[string](result)
			team.For(len(texts), parallel.Grain(costPerString), func(start, end int) {
				status.Check(tensor.Detach(texts[start:end]))
			})
		}
	}
	return nil
}
