// Package rendezvous passes tensors by key from a sender to a receiver, of which either may come first. A nil tensor
// is a dead one: the value of a branch that was not taken.
package rendezvous

import (
	"fmt"
	"strconv"
	"strings"

	"libtfgo/internal/murmur"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
)

// Key names a transfer within a step.
type Key struct {
	// Source and Target are full device names. Incarnation is that of the source.
	Source, Target string
	Incarnation    uint64
	Name           string
	Round
}

// Round is one iteration of one run of a loop. The zero Round is outside all loops.
type Round struct{ Frame, Iteration uint64 }

func (k Key) String() string {
	return fmt.Sprintf("%s;%016x;%s;%s;%d:%d", k.Source, k.Incarnation, k.Target, k.Name, k.Frame, k.Iteration)
}

// ParseKey reads the result of Key.String.
func ParseKey(text string) (Key, error) {
	parts := strings.SplitN(text, ";", 6)
	if len(parts) == 5 && isFullName(parts[0]) && isFullName(parts[2]) && parts[3] != "" {
		frameText, iterationText, _ := strings.Cut(parts[4], ":")
		incarnation, err1 := strconv.ParseUint(parts[1], 16, 64)
		frame, err2 := strconv.ParseUint(frameText, 10, 64)
		iteration, err3 := strconv.ParseUint(iterationText, 10, 64)
		if err1 == nil && err2 == nil && err3 == nil {
			return Key{parts[0], parts[2], incarnation, parts[3], Round{frame, iteration}}, nil
		}
	}
	return Key{}, status.Invalidf("a rendezvous key must be source;incarnation;target;name;frame:iteration, not %.300q",
		text)
}

func isFullName(text string) bool {
	name, err := device.ParseName(text)
	return err == nil && name.IsFull()
}

// Enter returns the first round of a loop that starts in r. Loop is the HashLoop of its name. Every task must arrive
// at the same number, so this is TensorFlow's formula.
func (r Round) Enter(loop uint64) Round { return Round{Frame: mix(r.Frame, mix(r.Iteration, loop))} }

func mix(a, b uint64) uint64 { return a ^ (b + 0x9e3779b97f4a7800 + a<<10 + a>>4) }

// HashLoop returns the MurmurHash64A of the name of a loop.
func HashLoop(name string) uint64 { return murmur.Hash64([]byte(name)) }
