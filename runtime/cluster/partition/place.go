package partition

import (
	"slices"

	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// placement gives each node a device.
type placement struct {
	Options
	on        map[*graph.Node]*device.Device
	requested map[string]*device.Device
	// owners has the device of the resource that an output names, where that is not the device of its node.
	owners map[graph.Output]*device.Device
}

func place(e *graph.Body, nodes []*graph.Node, options Options) *placement {
	p := &placement{
		options, map[*graph.Node]*device.Device{},
		map[string]*device.Device{"": options.Home}, map[graph.Output]*device.Device{},
	}
	for i, arg := range e.Args {
		p.on[arg] = options.Args[i]
	}
	for _, n := range nodes {
		if n.Role != graph.Arg {
			status.Check(n.Explain(status.Try(func() { p.on[n] = p.choose(n) })))
		}
	}
	return p
}

func (p *placement) ownerOf(o graph.Output) *device.Device {
	if owner := p.owners[o]; owner != nil {
		return owner
	}
	return p.on[o.Node]
}

// choose puts a node on the device of its resources, or else on the one that it asks for, or else on the home device.
func (p *placement) choose(n *graph.Node) *device.Device {
	var owners []*device.Device
	for i, input := range n.Inputs {
		if owner := p.ownerOf(input); input.DType() == tensor.Resource && owner != nil {
			owners = append(owners, owner)
			if passesInputsOn[n.Op()] && i < len(n.Types) {
				p.owners[n.Out(i)] = owner
			}
		}
	}
	chosen := p.resolve(n.Device)
	if len(n.Functions()) == 0 {
		return append(owners, chosen)[0]
	}
	// A branch or a loop that reaches beyond one task runs at home, where each call of its functions is split in turn.
	task := chosen.Name.AddressSpace()
	elsewhere := func(d *device.Device) bool { return d.Name.AddressSpace() != task }
	if slices.ContainsFunc(owners, elsewhere) || len(Requested(Reachable(p.Library, n.Op(), n.Attrs)).Beyond(task)) > 0 {
		return p.Home
	}
	return chosen
}

var passesInputsOn = map[string]bool{"While": true, "StatelessWhile": true, "IdentityN": true}

// resolve returns a device that meets a request. It prefers the home device, and then others of the same task.
func (p *placement) resolve(text string) *device.Device {
	if p.requested[text] == nil {
		request := status.Must(device.ParseName(text))
		chosen, err := p.Devices.Place(request.Over(p.Home.Name), false)
		if err != nil {
			chosen = status.Must(p.Devices.Place(request, p.Soft))
		}
		p.requested[text] = chosen
	}
	return p.requested[text]
}

// checkLoops throws if a loop of Enter and Exit nodes is on several devices.
func (p *placement) checkLoops(nodes []*graph.Node) {
	depth := map[*graph.Node]int{}
	for _, n := range nodes {
		check := func(from *graph.Node) {
			depth[n] = max(depth[n], depth[from])
			if (depth[from] > 0 || from.Role == graph.NextIteration) && p.on[from] != p.on[n] {
				status.Throw(status.Unimplementedf(
					"%v and %v are on different devices within a loop of Enter and Exit nodes; use While", from, n))
			}
		}
		for _, input := range n.Inputs {
			check(input.Node)
		}
		for _, control := range n.Controls {
			check(control)
		}
		switch n.Role {
		case graph.Enter:
			depth[n]++
		case graph.Exit:
			depth[n]--
		}
	}
}
