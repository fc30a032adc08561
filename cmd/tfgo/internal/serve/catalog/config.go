package catalog

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/fileio"
)

// Source says where the versions of a model are, and which to serve.
type Source struct {
	Name string
	// Path is a folder of numbered versions, or else one model.
	Path string
	// Latest is how many of the highest versions serve.
	Latest int
	// Only has the versions that may serve, or is nil if all may.
	Only   []int64
	Labels map[string]int64
	// MayBeEmpty lets the server start while the folder has no version.
	MayBeEmpty bool
}

func (s *Source) allows(number int64) bool { return s.Only == nil || slices.Contains(s.Only, number) }

// Sources checks the models of a configuration file.
func Sources(config *servingpb.ModelServerConfig) ([]Source, error) {
	var sources []Source
	for _, entry := range config.GetModelConfigList().GetConfig() {
		source, err := sourceOf(entry)
		if err != nil {
			return nil, fmt.Errorf("model %d, %q: %w", len(sources)+1, entry.Name, err)
		}
		if slices.ContainsFunc(sources, func(other Source) bool { return other.Name == source.Name }) {
			return nil, fmt.Errorf("two models have the name %q", source.Name)
		}
		sources = append(sources, source)
	}
	if sources == nil {
		return nil, errors.New(`it names no model; write model_config_list { config { name: "NAME" base_path: "FOLDER" } }`)
	}
	return sources, nil
}

func sourceOf(entry *servingpb.ModelConfig) (source Source, err error) {
	source = Source{Name: entry.Name, Latest: math.MaxInt, Labels: entry.VersionLabels, MayBeEmpty: true}
	switch platform := entry.ModelPlatform; {
	case entry.Name == "" || entry.BasePath == "":
		return source, errors.New("it needs a name and a base_path")
	case platform != "" && !strings.EqualFold(platform, "tensorflow"):
		return source, fmt.Errorf(`its model_platform is %q, and must be "tensorflow"`, platform)
	case entry.ModelType == servingpb.ModelType_OTHER:
		return source, errors.New("its model_type is OTHER, and must be TENSORFLOW")
	}
	switch policy := entry.GetModelVersionPolicy(); {
	case policy.GetSpecific() != nil:
		source.Only = policy.GetSpecific().GetVersions()
		if len(source.Only) == 0 {
			return source, errors.New("its policy is specific, and names no versions")
		}
	case policy.GetAll() == nil:
		source.Latest = max(int(policy.GetLatest().GetNumVersions()), 1)
	}
	for label, number := range source.Labels {
		if !source.allows(number) {
			return source, fmt.Errorf("the label %q is for version %d, and its policy serves only %v", label, number,
				source.Only)
		}
	}
	source.Path, err = fileio.Path(entry.BasePath)
	return source, err
}
