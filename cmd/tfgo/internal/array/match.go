package array

import (
	"fmt"

	"libtfgo/internal/text"
	"libtfgo/runtime/run/model"
)

// Match returns the input for each of a file's names that has one. If the file has one name and the model one
// input, they match whatever the name is.
func Match(names []string, specs []model.Spec, note text.Notes) (map[string]model.Spec, error) {
	chosen, taken := map[string]model.Spec{}, map[string]string{}
	var unused []string
	for _, name := range names {
		spec, found := model.Find(specs, name)
		if !found {
			unused = append(unused, name)
			continue
		}
		if other, twice := taken[spec.Name]; twice {
			return nil, fmt.Errorf("both %q and %q are the input %q", other, name, spec.Name)
		}
		chosen[name], taken[spec.Name] = spec, name
	}
	if only, err := Only(specs); err == nil && len(names) == 1 && len(unused) == 1 {
		return map[string]model.Spec{names[0]: only}, nil
	}
	for _, spec := range specs {
		if _, given := taken[spec.Name]; !given && !spec.Optional {
			return nil, fmt.Errorf("%w; the file has: %s", model.MissingInput(spec.Name, specs), text.List(names))
		}
	}
	if len(unused) > 0 {
		note("left out, since the run takes no such input from it: %s", text.List(unused))
	}
	return chosen, nil
}
