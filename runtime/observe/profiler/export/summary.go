package export

import (
	"fmt"
	"strings"
	"time"

	"libtfgo/runtime/observe/profiler"
)

// Summary returns a table of the first maxRows totals of a tally that ran for the given time.
func Summary(totals []profiler.Total, watched time.Duration, maxRows int) string {
	counts, times := map[profiler.Kind]int64{}, map[profiler.Kind]time.Duration{}
	for _, total := range totals {
		counts[total.Kind] += total.Count
		times[total.Kind] += total.Time
	}
	var text strings.Builder
	fmt.Fprintf(&text, "In %.0f ms: %d ops took %.3f ms, %d runs took %.3f ms.\n", milliseconds(watched),
		counts[profiler.Op], milliseconds(times[profiler.Op]), counts[profiler.Run], milliseconds(times[profiler.Run]))
	if len(totals) > 0 {
		fmt.Fprintf(&text, "%-32s %10s %12s %12s %12s\n", "type", "count", "total ms", "mean ms", "longest ms")
	}
	for _, total := range totals[:min(len(totals), maxRows)] {
		fmt.Fprintf(&text, "%-32s %10d %12.3f %12.4f %12.4f\n", validText(total.Type), total.Count,
			milliseconds(total.Time), milliseconds(total.Time)/float64(total.Count), milliseconds(total.Longest))
	}
	if len(totals) > maxRows {
		fmt.Fprintf(&text, "and %d more types\n", len(totals)-maxRows)
	}
	return text.String()
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
