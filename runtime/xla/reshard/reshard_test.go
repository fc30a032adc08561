package reshard

import (
	"strings"
	"sync"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service/servicetest"
)

var cube = hlo.Array(tensor.Float32, 2, 3, 4)

// model is one replica's variable, which starts as a cube, and its format state.
type model struct {
	env             *op.Env
	variable, state *resource.Handle
}

func newModels(replicas, memoryLimit int) (*Cache, []model) {
	cache, resources := NewCache(servicetest.New(replicas, memoryLimit)), new(resource.Manager)
	status.Check(Attach(resources, cache))
	models := make([]model, replicas)
	for i := range models {
		m := &models[i]
		m.env = &op.Env{Device: &device.Device{Name: device.Name{Type: "CPU", ID: i}}, Resources: resources}
		m.variable, _ = resources.Handle(resource.Key{Device: m.env.Device})
		m.state, _ = resources.Handle(resource.Key{Device: m.env.Device})
		status.Must(resource.GetOrCreate(m.variable, resource.NewVariable)).Assign(optest.Iota(cube.Dims...))
	}
	return cache, models
}

func (m model) reshard(key Key) error {
	return Reshard(m.env, []*resource.Handle{m.variable}, key, m.state)
}

// read returns a copy, so that it pins nothing.
func read(h *resource.Handle) *tensor.Tensor {
	value := status.Must(resource.Get[*resource.Variable](h)).Read()
	defer value.Release()
	return status.Must(value.Clone())
}

// insert adds a format whose programs apply opcode, which must undo itself, and change the layout.
func insert(c *Cache, opcode string, layout ...int) Key {
	sharded := servicetest.InLayout(cube, layout...)
	sharding := servicetest.Compile(c.Service, opcode, sharded, cube)
	return status.Must(c.Insert(sharding, sharding, servicetest.Compile(c.Service, opcode, cube, sharded)))
}

// Each limit stops the change of format at another allocation, of the first program or of the second.
func TestAFailedChangeOfFormatChangesNothing(t *testing.T) {
	const limit = 1 << 16
	cache, models := newModels(1, limit)
	m, from, to := models[0], insert(cache, "negate", 2, 1, 0), insert(cache, "", 0, 1, 2)
	status.Check(m.reshard(from))
	d, before := status.Must(cache.Service.Device(0)), read(m.variable)
	for room := 0; ; room += buffer.Alignment {
		d.FlushPrograms()
		filler := status.Must(tensor.New(tensor.Uint8, tensor.Shape{limit - d.Stats().Live - room}))
		held := status.Must(d.Upload(filler, hlo.Array(tensor.Uint8, filler.Count())))
		err := m.reshard(to)
		held.Close()
		filler.Release()
		if err == nil {
			break
		}
		if status.CodeOf(err) != status.ResourceExhausted || status.Must(ParseKey(read(m.state))) != from {
			t.Fatalf("with room for %d bytes, the error is %v and the state %v", room, err, read(m.state))
		}
		optest.Equal(t, read(m.variable), before, 0)
	}
	if got := read(m.variable); !got.Shape().Equal(tensor.Shape{4, 3, 2}) ||
		d.Stats().Live != 2*buffer.Alignment || d.Stats().Program != 0 {
		t.Errorf("the variable is %v, and the accounts are %+v", got, d.Stats())
	}
	status.Check(m.reshard(Key{}))
	optest.Equal(t, read(m.variable), optest.Iota(cube.Dims...), 0)
}

func TestMistakesAreRefusedAndNeverWait(t *testing.T) {
	cache, models := newModels(2, 0)
	m, other, key := models[0], models[1], insert(cache, "", 0, 1, 2)
	empty, _ := m.env.Resources.Handle(resource.Key{Device: m.env.Device})
	for says, handles := range map[string][]*resource.Handle{
		"same as an earlier one":     {m.variable, m.variable, m.state},
		"also among the variables":   {m.state, m.state},
		"each replica needs its own": {other.variable, m.state},
		"0 variables were given":     {m.state},
		"not initialized":            {empty, m.state},
		"3 strings":                  {empty, m.variable},
	} {
		last := len(handles) - 1
		if err := Reshard(m.env, handles[:last], key, handles[last]); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	optest.Equal(t, read(m.variable), optest.Iota(cube.Dims...), 0)
}

func TestReplicasStayInStep(t *testing.T) {
	cache, models := newModels(2, 0)
	key := insert(cache, "", 0, 1, 2)
	together := func(key Key) {
		var group sync.WaitGroup
		for _, m := range models {
			group.Go(func() {
				if err := m.reshard(key); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	}
	if Reshard(models[1].env, nil, key, models[1].state) == nil {
		t.Fatal("resharding no variables succeeded")
	}
	if err := models[0].reshard(key); err == nil || !strings.Contains(err.Error(), "replica 1: 0 variables") {
		t.Errorf("the replica that came later got %v", err)
	}
	together(key)
	cancelled := models[0]
	cancelled.env = new(*cancelled.env)
	cancelled.env.Team.Cancel = new(cancel.Manager)
	cancelled.env.Team.Cancel.Cancel(cancel.ErrCancelled)
	if err := cancelled.reshard(Key{}); status.CodeOf(err) != status.Cancelled {
		t.Errorf("a cancelled replica got %v", err)
	}
	together(Key{})
	for _, m := range models {
		optest.Equal(t, read(m.variable), optest.Iota(cube.Dims...), 0)
	}
}
