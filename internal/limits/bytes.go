package limits

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// ParseBytes reads a positive amount of memory, such as 1048576, 512M, 1.5GiB or 2GB. As in GNU's tools, KB, MB, GB and
// TB are powers of 1000, and the other suffixes are powers of 1024.
func ParseBytes(text string) (int64, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	suffix := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, suffix), 64)
	units := map[string]float64{"": 1, "B": 1}
	for i, prefix := range []string{"K", "M", "G", "T"} {
		binary := math.Pow(1024, float64(i+1))
		units[prefix], units[prefix+"I"], units[prefix+"IB"] = binary, binary, binary
		units[prefix+"B"] = math.Pow(1000, float64(i+1))
	}
	bytes := math.Round(number * units[strings.TrimSpace(suffix)])
	if err != nil || bytes < 1 || bytes >= math.MaxInt64 {
		return 0, errors.New("it must be a positive number of bytes, such as 1000000, 512M or 1.5GiB")
	}
	return int64(bytes), nil
}
