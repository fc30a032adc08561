package fuzztest

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"libtfgo/runtime/base/status"
)

// Samples are the messages that a fuzz test starts from.
type Samples[M proto.Message] struct {
	messages []M
	// donors has the values that each field has in any of the messages.
	donors map[protoreflect.FullName][]slot
}

// NewSamples seeds a fuzz test, whose input is a script. The donors only lend the values of their fields.
func NewSamples[M proto.Message](f *testing.F, messages []M, donors ...proto.Message) *Samples[M] {
	AddScripts(f, len(messages))
	var slots []slot
	for _, message := range messages {
		slots = appendSlots(slots, message.ProtoReflect())
	}
	for _, donor := range donors {
		slots = appendSlots(slots, donor.ProtoReflect())
	}
	return &Samples[M]{messages, byField(slots)}
}

// Edited returns the message that a script makes, as it would be read from a file. A test that fails shows it.
func (s *Samples[M]) Edited(t *testing.T, script []byte) M {
	sample, edits := Script(script, len(s.messages))
	message := proto.CloneOf(s.messages[sample])
	e := editor{donors: s.donors}
	for _, e.Rand = range edits {
		if e.own == nil {
			e.own = byField(appendSlots(nil, message.ProtoReflect()))
		}
		if moved := e.edit(); moved {
			e.own = nil
		}
	}
	data := status.Must(proto.Marshal(message))
	status.Check(proto.Unmarshal(data, message))
	t.Cleanup(func() {
		if t.Failed() {
			shown := message.ProtoReflect().New().Interface()
			status.Check(proto.Unmarshal(data, shown))
			t.Logf("sample %d, edited: %s", sample, prototext.MarshalOptions{}.Format(shown))
		}
	})
	return message
}

// Edit changes one thing in a message.
func Edit(random *rand.Rand, message proto.Message) {
	editor{random, byField(appendSlots(nil, message.ProtoReflect())), nil}.edit()
}

// slot is the place of one value: a field, an item of a list or an entry of a map.
type slot struct {
	message protoreflect.Message
	field   protoreflect.FieldDescriptor
	index   int
	key     protoreflect.MapKey
	// vacant is set for a field without a value, and for the end of a list.
	vacant bool
}

func appendSlots(slots []slot, message protoreflect.Message) []slot {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field, first := fields.Get(i), len(slots)
		value := message.Get(field)
		switch {
		case field.IsList():
			for index := range value.List().Len() + 1 {
				slots = append(slots, slot{message: message, field: field, index: index, vacant: index == value.List().Len()})
			}
		case field.IsMap():
			for key := range value.Map().Range {
				slots = append(slots, slot{message: message, field: field, key: key})
			}
			slices.SortFunc(slots[first:], func(a, b slot) int { return strings.Compare(a.key.String(), b.key.String()) })
		default:
			slots = append(slots, slot{message: message, field: field, vacant: !message.Has(field)})
		}
		for _, s := range slots[first:] {
			if !s.vacant && s.kind() == protoreflect.MessageKind {
				slots = appendSlots(slots, s.get().Message())
			}
		}
	}
	return slots
}

// byField groups slots by their field. The vacant ones are a single group, under no name.
func byField(slots []slot) map[protoreflect.FullName][]slot {
	groups := map[protoreflect.FullName][]slot{}
	for _, s := range slots {
		name := s.field.FullName()
		if s.vacant {
			name = ""
		}
		groups[name] = append(groups[name], s)
	}
	return groups
}

func (s slot) kind() protoreflect.Kind {
	if s.field.IsMap() {
		return s.field.MapValue().Kind()
	}
	return s.field.Kind()
}

func (s slot) get() protoreflect.Value {
	value := s.message.Get(s.field)
	switch {
	case s.field.IsList() && s.vacant:
		return s.message.NewField(s.field).List().NewElement()
	case s.field.IsList():
		return value.List().Get(s.index)
	case s.field.IsMap():
		return value.Map().Get(s.key)
	case s.vacant:
		return s.message.NewField(s.field)
	default:
		return value
	}
}

func (s slot) set(value protoreflect.Value) {
	if s.kind() == protoreflect.MessageKind {
		value = protoreflect.ValueOfMessage(proto.Clone(value.Message().Interface()).ProtoReflect())
	}
	switch {
	case s.field.IsList() && s.vacant:
		s.message.Mutable(s.field).List().Append(value)
	case s.field.IsList():
		s.message.Mutable(s.field).List().Set(s.index, value)
	case s.field.IsMap():
		s.message.Mutable(s.field).Map().Set(s.key, value)
	default:
		s.message.Set(s.field, value)
	}
}

func (s slot) remove() {
	switch {
	case s.field.IsList():
		list := s.message.Mutable(s.field).List()
		for i := s.index; i+1 < list.Len(); i++ {
			list.Set(i, list.Get(i+1))
		}
		list.Truncate(list.Len() - 1)
	case s.field.IsMap():
		s.message.Mutable(s.field).Map().Clear(s.key)
	default:
		s.message.Clear(s.field)
	}
}

// editor makes one edit.
type editor struct {
	*rand.Rand
	own, donors map[protoreflect.FullName][]slot
}

func (e editor) oneIn(count int) bool { return e.IntN(count) == 0 }

// choose returns a random slot. A field's chance grows only with the square root of how many values it has, so that
// rare fields are chosen too.
func (e editor) choose() slot {
	var weighted []protoreflect.FullName
	for _, name := range slices.Sorted(maps.Keys(e.own)) {
		for range int(math.Sqrt(float64(len(e.own[name])))) {
			weighted = append(weighted, name)
		}
	}
	return Pick(e.Rand, e.own[Pick(e.Rand, weighted)])
}

// edit changes one value, and reports whether slots may have been added or removed.
func (e editor) edit() (moved bool) {
	s := e.choose()
	peers := e.own[s.field.FullName()]
	donors := peers
	if others := e.donors[s.field.FullName()]; len(others) > 0 && (len(peers) < 2 || e.oneIn(3)) {
		donors = others
	}
	switch kind := s.kind(); {
	case !s.vacant && e.oneIn(10):
		s.remove()
		return true
	case len(donors) > 0 &&
		(kind == protoreflect.MessageKind || e.oneIn(3) || kind == protoreflect.StringKind && e.oneIn(2)):
		donor := Pick(e.Rand, donors)
		if e.oneIn(4) { // The value joins the list or the map.
			s.vacant, s.key = true, donor.key
		}
		s.set(donor.get())
	case !s.vacant && e.oneIn(3): // Changing a value wherever the field has it keeps sizes, dtypes and names in agreement.
		old, varied := s.get(), e.varied(s)
		for _, peer := range peers {
			if peer.get().Equal(old) {
				peer.set(varied)
			}
		}
	default:
		s.set(e.varied(s))
	}
	return s.vacant || s.kind() == protoreflect.MessageKind
}

func (e editor) varied(s slot) protoreflect.Value {
	float := Pick(e.Rand, []float64{0, 0.5, 1, -1, 1e-30, 3e38, math.Inf(1), math.NaN()})
	var value any
	switch old := s.get().Interface().(type) {
	case protoreflect.Message:
		value = old.New()
	case bool:
		value = !old
	case protoreflect.EnumNumber:
		value = protoreflect.EnumNumber(Pick(e.Rand, []int64{Number(e.Rand, int64(old)), e.Int64N(26), int64(old) + 100}))
	case int32:
		value = int32(Number(e.Rand, int64(old)))
	case int64:
		value = Number(e.Rand, old)
	case uint32:
		value = uint32(Number(e.Rand, int64(old)))
	case uint64:
		value = uint64(Number(e.Rand, int64(old)))
	case float32:
		value = float32(float)
	case float64:
		value = float
	case []byte:
		value = Bytes(e.Rand, old)
	case string:
		stem, _, _ := strings.Cut(old, ":")
		choices := []string{"", stem, "^" + stem, stem + ":1", old + ":1", string(Bytes(e.Rand, []byte(old)))}
		value = strings.ToValidUTF8(Pick(e.Rand, choices), "é")
	}
	return protoreflect.ValueOf(value)
}
