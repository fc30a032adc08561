package execute

import (
	"sync"
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/program"
)

// peers is how the replicas of a run reach each other.
type peers interface {
	// meet waits until that many members have come to the place, and returns what each offers, indexed by replica.
	meet(at place, members, replica int, offer unsafe.Pointer) ([]unsafe.Pointer, error)
}

// place is one group at one collective.
type place struct {
	step   *program.Step
	leader int
}

func bindReplica(s *program.Step) routine {
	return func(f *frame) { *(*uint32)(f.at(&s.Operands[0])) = uint32(f.replica) }
}

func bindExchange(s *program.Step) routine {
	dst, src := &s.Operands[0], &s.Operands[1]
	size := src.Bytes() / src.Dims[0]
	slots := dst.Bytes() / size
	return func(f *frame) {
		p := s.Params[f.replica*(3+slots):]
		group, members, piece, sources := place{s, p[0]}, p[1], p[2], p[3:][:slots]
		offers := status.Must(f.peers.meet(group, members, f.replica, f.at(src)))
		for i, source := range sources {
			to := bytesAt(unsafe.Add(f.at(dst), i*size), size)
			if source < 0 {
				clear(to)
			} else {
				copy(to, bytesAt(unsafe.Add(offers[source], piece*size), size))
			}
		}
		// Nobody changes an offer until all have read it.
		status.Must(f.peers.meet(group, members, f.replica, nil))
	}
}

// alone is the peers of a run with one replica.
type alone struct{}

func (alone) meet(_ place, _, _ int, offer unsafe.Pointer) ([]unsafe.Pointer, error) {
	return []unsafe.Pointer{offer}, nil
}

// meeting is the peers of replicas that are threads of one process.
type meeting struct {
	lock     sync.Mutex
	changed  sync.Cond
	open     map[place]*gathering
	replicas int
	// busy counts the replicas that are neither waiting nor done.
	busy int
	err  error
}

type gathering struct {
	offers  []unsafe.Pointer
	missing int
}

func newMeeting(replicas int) *meeting {
	m := &meeting{open: map[place]*gathering{}, replicas: replicas, busy: replicas}
	m.changed.L = &m.lock
	return m
}

func (m *meeting) meet(at place, members, replica int, offer unsafe.Pointer) ([]unsafe.Pointer, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	g := m.open[at]
	if g == nil {
		g = &gathering{offers: make([]unsafe.Pointer, m.replicas), missing: members}
		m.open[at] = g
	}
	g.offers[replica] = offer
	g.missing--
	if g.missing == 0 {
		delete(m.open, at)
		m.busy += members - 1
		m.changed.Broadcast()
		return g.offers, m.err
	}
	for m.rest(); g.missing > 0 && m.err == nil; {
		m.changed.Wait()
	}
	return g.offers, m.err
}

// rest notes that a replica waits or is done. If it was the last busy one, those that wait would do so for ever.
func (m *meeting) rest() {
	m.busy--
	if m.busy == 0 && len(m.open) > 0 && m.err == nil {
		m.err = status.Invalidf("the replicas do not reach the same collectives, so some would wait for ever")
		m.changed.Broadcast()
	}
}

// leave ends a replica's part. The first error is that of all.
func (m *meeting) leave(err error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.err == nil && err != nil {
		m.err = err
		m.changed.Broadcast()
	}
	m.rest()
}
