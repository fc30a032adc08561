// Package rows handles tensors row by row: it checks the splits of ragged tensors, and cuts tensors up and joins them.
package rows

import "libtfgo/runtime/base/status"

// CheckOrder returns an error unless splits is not empty, never falls, and stays from 0 to count.
func CheckOrder(name string, splits []int, count int) error {
	if len(splits) == 0 {
		return status.Invalidf("%s must not be empty", name)
	}
	previous := 0
	for i, split := range splits {
		if split < previous || split > count {
			return status.Invalidf("%s[%d] = %d is not in [%d, %d]: splits must be sorted and within the values",
				name, i, split, previous, count)
		}
		previous = split
	}
	return nil
}

// CheckSplits is CheckOrder for splits that must cover all count values.
func CheckSplits(name string, splits []int, count int) error {
	if err := CheckOrder(name, splits, count); err != nil {
		return err
	}
	if first, last := splits[0], splits[len(splits)-1]; first != 0 || last != count {
		return status.Invalidf("%s must run from 0 to the number of values, %d, and run from %d to %d",
			name, count, first, last)
	}
	return nil
}
