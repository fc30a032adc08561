package collective

import (
	"fmt"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

const (
	sectionAlignment = 64
	// maxSectionBytes is the size above which a reduction that may choose takes another ring.
	maxSectionBytes = 4 << 20
	// defaultRingsPerDevice is what a RingsPerDevice of 0 stands for.
	defaultRingsPerDevice = 2
)

// Reducer says how an all-reduce combines, and on how many rings.
type Reducer struct {
	Merge prim.Operation
	// Average divides the result by the size of the group.
	Average bool
	// Offsets give a ring each: it starts at that device of each task, and runs backwards if the offset is negative.
	Offsets []int
	// RingsPerDevice, without Offsets, lets a large tensor take that many rings for each device of a task.
	// If it is negative there is one ring.
	RingsPerDevice int
}

// AllReduce fills out with the reduction of every member's in. The two may be the same.
func (t *Task) AllReduce(call Call, how Reducer, out, in *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	t.run(call, Reduction, out, false, func(r *run) {
		size, tasks := len(r.group.ranks), r.group.tasks()
		if size == 1 {
			copyUnlessSame(out, in)
			return
		}
		var rings [][]int
		for _, offset := range how.offsets(size, len(tasks), len(in.Bytes())) {
			rings = append(rings, ringOrder(tasks, offset))
		}
		count := in.Count()
		length := sectionLength(count, size*len(rings), in.DType().Size())
		r.together((count+length-1)/length, func(section int) {
			start := section * length
			own, result := elements(in, start, min(length, count-start)), elements(out, start, min(length, count-start))
			defer own.Release()
			defer result.Release()
			r.onRing(rings[section%len(rings)], section, section/len(rings)).reduce(how, result, own)
		})
	})
	return nil
}

func (how Reducer) offsets(size, tasks, bytes int) []int {
	if len(how.Offsets) > 0 {
		return how.Offsets
	}
	if how.RingsPerDevice < 0 {
		return []int{0}
	}
	perDevice, devices := how.RingsPerDevice, size/tasks
	if perDevice == 0 {
		perDevice = defaultRingsPerDevice
	}
	count := 1
	for bytes/(size*count) > maxSectionBytes && count/devices < perDevice {
		count++
	}
	offsets := make([]int, count)
	for ring := range offsets {
		offsets[ring] = ring * max(1, devices/count)
		if ring%2 == 1 {
			offsets[ring] *= -1
		}
	}
	return offsets
}

// ringOrder returns the rank at each position of a ring.
func ringOrder(tasks [][]int, offset int) (order []int) {
	for _, ranks := range tasks {
		count := len(ranks)
		for place := range count {
			if offset < 0 {
				order = append(order, ranks[count-1-(place-offset%count)%count])
			} else {
				order = append(order, ranks[(place+offset%count)%count])
			}
		}
	}
	return order
}

// sectionLength returns the elements in each section but the last ones. As in TensorFlow, a size that is aligned
// already still grows.
func sectionLength(count, sections, elementSize int) int {
	bytes := (count + sections - 1) / sections * elementSize
	return (bytes/sectionAlignment + 1) * sectionAlignment / elementSize
}

// lap is the passage of one section of the tensor round its ring, as one member sees it.
type lap struct {
	*run
	ring     []int
	section  int
	position int
	// distance is how far the member is from where the section starts.
	distance int
}

func (r *run) onRing(ring []int, section, start int) lap {
	position := slices.Index(ring, r.rank)
	return lap{r, ring, section, position, (position - start + len(ring)) % len(ring)}
}

func (l lap) key(pass, sender int) string { return fmt.Sprintf(":%d:%d:%d", pass, l.section, sender) }

func (l lap) take(pass int, into *tensor.Tensor) {
	before := (l.position + len(l.ring) - 1) % len(l.ring)
	l.receive(l.key(pass, before), l.ring[before], into)
}

func (l lap) next() int { return l.ring[(l.position+1)%len(l.ring)] }

func (l lap) forward(pass int, t *tensor.Tensor) { l.send(l.key(pass, l.position), l.next(), t, true) }

// reduce merges the section on its first pass round the ring, and spreads the result on its second.
func (l lap) reduce(how Reducer, result, own *tensor.Tensor) {
	last := len(l.ring) - 1
	if l.distance > 0 {
		l.merge(how.Merge, result, own)
		own = result
	}
	if l.distance < last {
		l.forward(0, own)
		l.take(1, result)
	} else {
		l.finish(how, result)
	}
	if l.distance != last-1 {
		l.forward(1, result)
	}
}

func (l lap) finish(how Reducer, result *tensor.Tensor) {
	if how.Average {
		divisor := prim.Number(result.DType(), float64(len(l.ring)))
		defer divisor.Release()
		prim.Map(l.Team, prim.OpDiv.For(result.DType()), result, result, divisor)
	}
}

func (l lap) merge(operation prim.Operation, result, own *tensor.Tensor) {
	incoming := result
	if result.Pointer() == own.Pointer() {
		incoming = status.Must(tensor.New(own.DType(), own.Shape()))
		defer incoming.Release()
	}
	l.take(0, incoming)
	prim.Map(l.Team, operation.For(own.DType()), result, own, incoming)
}

// AllGather fills out with every member's in, in the order of their ranks.
func (t *Task) AllGather(call Call, out, in *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	t.run(call, Gather, out, false, func(r *run) {
		ring, length := ringOrder(r.group.tasks(), 0), in.Count()
		if length == 0 {
			return
		}
		r.together(len(ring), func(section int) {
			result, l := elements(out, section*length, length), r.onRing(ring, section, section)
			defer result.Release()
			if l.distance == 0 {
				copyUnlessSame(result, in)
			} else {
				l.take(0, result)
			}
			if l.distance < len(ring)-1 {
				l.forward(0, result)
			}
		})
	})
	return nil
}

// ReduceScatter cuts in into a piece for each rank, and fills out, which is other memory, with the reduction of the
// pieces for this one. Each piece goes once round one ring, and ends at its rank.
func (t *Task) ReduceScatter(call Call, how Reducer, out, in *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	t.run(call, Scatter, out, false, func(r *run) {
		ring, length := ringOrder(r.group.tasks(), 0), out.Count()
		if len(ring) == 1 || length == 0 {
			copyUnlessSame(out, in)
			return
		}
		r.together(len(ring), func(section int) {
			own, l := elements(in, section*length, length), r.onRing(ring, section, section+1)
			defer own.Release()
			switch l.distance {
			case 0:
				l.send(l.key(0, l.position), l.next(), own, false)
			case len(ring) - 1:
				result := elements(out, 0, length)
				defer result.Release()
				l.merge(how.Merge, result, own)
				l.finish(how, result)
			default:
				partial := status.Must(tensor.New(own.DType(), own.Shape()))
				defer partial.Release()
				l.merge(how.Merge, partial, own)
				l.forward(0, partial)
			}
		})
	})
	return nil
}
