package export

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"libtfgo/runtime/observe/profiler"
)

var categories = [...]string{profiler.Op: "op", profiler.Run: "run"}

// Chrome returns the profile in the JSON format of Chrome's trace viewer, which Perfetto opens.
func Chrome(profile *profiler.Profile) []byte {
	text := fmt.Appendf(roomFor(profile, 110), `{"displayTimeUnit":"ns","otherData":{"dropped_events":%d},"traceEvents":[`,
		profile.Dropped)
	text = fmt.Appendf(text, "\n"+`{"ph":"M","pid":1,"name":"process_name","args":{"name":%s}}`, quote(hostDevice))
	fieldsOf := perNode(func(node identity) string {
		return fmt.Sprintf(`,"cat":"%s","name":%s,"args":{"label":%s}}`,
			categories[node.kind], quote(node.opType), quote(node.name))
	})
	for i, line := range profile.Lines {
		text = fmt.Appendf(text, ",\n"+`{"ph":"M","pid":1,"tid":%d,"name":"thread_name","args":{"name":%s}}`,
			i+1, quote(line.Name))
		opening := fmt.Sprintf(",\n"+`{"ph":"X","pid":1,"tid":%d,"ts":`, i+1)
		for k := range line.Events {
			event := &line.Events[k]
			text = appendMicroseconds(append(text, opening...), event.Start)
			text = appendMicroseconds(append(text, `,"dur":`...), event.Duration)
			text = append(text, fieldsOf(event)...)
		}
	}
	if profile.Dropped > 0 {
		text = fmt.Appendf(text, ",\n"+`{"ph":"i","s":"g","pid":1,"tid":1,"name":%s,"ts":`, quote(droppedNotice(profile)))
		text = append(appendMicroseconds(text, profile.Length), '}')
	}
	return append(text, "\n]}\n"...)
}

func appendMicroseconds(text []byte, d time.Duration) []byte {
	return strconv.AppendFloat(text, float64(d)/float64(time.Microsecond), 'f', -1, 64)
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // Every string has a JSON form.
	return quoted
}
