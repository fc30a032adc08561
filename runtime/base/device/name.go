package device

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/status"
)

// Any stands for a number that a Name leaves open.
const Any = -1

// Name is a device's full name, or a request in which some parts are empty or Any.
type Name struct {
	Job           string
	Replica, Task int
	Type          string
	ID            int
}

// Anywhere is the request that every device matches.
var Anywhere = Name{Replica: Any, Task: Any, ID: Any}

var namePart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:job:(?P<job>\*|[a-zA-Z]\w*)|replica:(?P<replica>\*|\d{1,9})|task:(?P<task>\*|\d{1,9})` +
		`|device:(?P<type>\*|[a-zA-Z]\w*)(?::(?P<id>\*|\d{1,9}))?|(?P<type>cpu|gpu|CPU|GPU):(?P<id>\*|\d{1,9}))$`)
})

// ParseName reads forms such as "/job:worker/task:1/device:CPU:0", "/cpu:0", "CPU:0" and "".
func ParseName(text string) (Name, error) {
	name := Anywhere
	if text == "" || text == "/" {
		return name, nil
	}
	if last := lastParsed.Load(); last != nil && last.text == text {
		return last.name, nil
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(text, "/"), "/") {
		groups := namePart().FindStringSubmatch(part)
		if groups == nil {
			return name, status.Invalidf("malformed device name %.300q: cannot read %.100q", text, part)
		}
		for i, value := range groups {
			if value != "" && value != "*" {
				name.set(namePart().SubexpNames()[i], value)
			}
		}
	}
	lastParsed.Store(&parsedName{text, name})
	return name, nil
}

// lastParsed spares the pattern where thousands of nodes in a row ask for one device.
var lastParsed atomic.Pointer[parsedName]

type parsedName struct {
	text string
	name Name
}

func (n *Name) set(field, value string) {
	number, _ := strconv.Atoi(value) // The pattern has checked the fields that are numbers.
	switch field {
	case "job":
		n.Job = value
	case "replica":
		n.Replica = number
	case "task":
		n.Task = number
	case "type":
		n.Type = value
		if value == "cpu" || value == "gpu" {
			n.Type = strings.ToUpper(value)
		}
	case "id":
		n.ID = number
	}
}

// Matches reports whether the device of the given full name meets the request n.
func (n Name) Matches(full Name) bool { return n.Over(full) == full }

// IsFull reports whether n leaves no part open.
func (n Name) IsFull() bool { return n.Job != "" && n.Type != "" && min(n.Replica, n.Task, n.ID) >= 0 }

// Over returns n with the parts that it leaves open taken from fallback.
func (n Name) Over(fallback Name) Name {
	return Name{
		pick(n.Job, "", fallback.Job), pick(n.Replica, Any, fallback.Replica), pick(n.Task, Any, fallback.Task),
		pick(n.Type, "", fallback.Type), pick(n.ID, Any, fallback.ID),
	}
}

func pick[T comparable](value, open, fallback T) T {
	if value == open {
		return fallback
	}
	return value
}

// AddressSpace returns the job, replica and task of n: the process that the device is in.
func (n Name) AddressSpace() Name {
	n.Type, n.ID = "", Any
	return n
}

func (n Name) String() string {
	var text []byte
	if n.Job != "" {
		text = fmt.Appendf(text, "/job:%s", n.Job)
	}
	if n.Replica != Any {
		text = fmt.Appendf(text, "/replica:%d", n.Replica)
	}
	if n.Task != Any {
		text = fmt.Appendf(text, "/task:%d", n.Task)
	}
	if n.ID != Any {
		text = fmt.Appendf(text, "/device:%s:%d", pick(n.Type, "", "*"), n.ID)
	} else if n.Type != "" {
		text = fmt.Appendf(text, "/device:%s:*", n.Type)
	}
	return string(text)
}
