package op

import (
	"slices"

	"libtfgo/proto/tfpb"
)

// Kernels describes the kernels of the named ops, with the dtypes that each runs on. Ops without one are left out.
func Kernels(names ...string) *tfpb.KernelList {
	list := &tfpb.KernelList{}
	for _, name := range names {
		for _, added := range foreignOpNamed(name).kernels {
			list.Kernel = append(list.Kernel, added.Def)
		}
		def := Definition(name)
		if def == nil {
			continue
		}
		kernel := &tfpb.KernelDef{Op: name, DeviceType: "CPU"}
		for _, attr := range Lookup(name).GetAttr() {
			if attr.Type != "type" && attr.Type != "list(type)" {
				continue
			}
			set, narrowed := def.Types[attr.Name]
			if !narrowed && attr.AllowedValues == nil {
				continue
			}
			if !narrowed {
				set = AllowedTypes(attr)
			}
			allowed := Value(slices.Collect((set & AllowedTypes(attr)).Members()))
			kernel.Constraint = append(kernel.Constraint,
				&tfpb.KernelDef_AttrConstraint{Name: attr.Name, AllowedValues: allowed})
		}
		list.Kernel = append(list.Kernel, kernel)
	}
	return list
}
