package server

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/rendezvous"
)

// heldTransport is its own factory and carrier. It hands each receive to the test.
type heldTransport struct {
	protocol string
	held     chan func(Delivery)

	mutex sync.Mutex
	calls []string
}

func (h *heldTransport) note(call string) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.calls = append(h.calls, call)
	return nil
}

func (h *heldTransport) Accepts(protocol string) bool          { return protocol == h.protocol }
func (h *heldTransport) NewTransport(*Task) (Transport, error) { return h, h.note("new") }
func (h *heldTransport) Start() error                          { return h.note("start") }
func (h *heldTransport) Stop() error                           { return h.note("stop") }
func (h *heldTransport) Join() error                           { return h.note("join") }
func (h *heldTransport) Delete()                               { _ = h.note("delete") }
func (h *heldTransport) BeginStep() Carrier                    { _ = h.note("begin"); return h }
func (h *heldTransport) End()                                  { _ = h.note("end") }

func (h *heldTransport) Receive(_ int64, _ rendezvous.Key, _ string, done func(Delivery)) {
	h.held <- done
}

func TestACancelledStepDoesNotWaitForItsTransport(t *testing.T) {
	transport := &heldTransport{protocol: fmt.Sprint("grpc+", rand.Int()), held: make(chan func(Delivery))}
	RegisterFactory(transport.protocol, transport)
	task := newRank(t, 0, 1, transport.protocol)
	step, delivered := task.steps.Begin(1), make(chan Delivery)
	carry := func(dtype tensor.DType) { delivered <- task.Carry(&step.Over, step, rendezvous.Key{}, dtype, "") }

	go carry(tensor.Variant)
	if d := <-delivered; !d.Declined {
		t.Errorf("a variant gave %+v", d)
	}
	go carry(tensor.Int32)
	(<-transport.held)(Delivery{Value: filled(3, 4)})
	d := <-delivered
	status.Check(holds(d.Err, d.Value, func(int) int { return 4 }))

	go carry(tensor.Int32)
	late, looked := <-transport.held, make(chan error, 2)
	own := task.Devices[0]
	key := rendezvous.Key{
		Source: own.FullName, Target: own.FullName, Incarnation: own.Incarnation, Name: "never sent",
	}.String()
	task.RecvLocalAsync(2, key, func(_ *tensor.Tensor, err error) { looked <- err })
	step.Abort(cancel.ErrCancelled)
	status.Check(task.Stop())
	task.RecvLocalAsync(2, key, func(_ *tensor.Tensor, err error) { looked <- err })
	if len(looked) != 2 {
		t.Fatalf("%d lookups have ended with the server", len(looked))
	}
	expectAll(t, []error{(<-delivered).Err, <-looked, <-looked}, status.Cancelled)

	status.Check(task.Join())
	late(Delivery{Value: filled(3, 4)})
	status.Check(task.Close())
	if got := strings.Join(transport.calls, " "); got != "new start begin stop join end delete" {
		t.Errorf("the transport's calls were %s", got)
	}
}
