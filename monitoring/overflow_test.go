package monitoring

import (
	"strconv"
	"testing"

	"libtfgo/internal/limits"
	"libtfgo/internal/race"
)

func TestCellsBeyondTheLimitAreOneAndNotExported(t *testing.T) {
	race.Skip(t)
	counter := Must(new(Registry).NewCounter("many", "", "user"))
	for i := range limits.MetricCells + 10 {
		counter.Cell(strconv.Itoa(i)).Add(1)
	}
	var exported int64
	for reading := range counter.Readings() {
		exported += reading.Int
	}
	first, beyond := counter.Cell("0").Value(), counter.Cell("another").Value()
	if exported != limits.MetricCells || first != 1 || beyond != 10 {
		t.Errorf("the exported cells count %d, the first %d and those beyond the limit %d", exported, first, beyond)
	}
}
