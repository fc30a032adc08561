package servable

import (
	"google.golang.org/protobuf/types/known/anypb"

	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/model"
)

// SignaturesField is the only field of metadata that there is.
const SignaturesField = "signature_def"

// Metadata describes the signatures.
func (v *Version) Metadata(request *servingpb.GetModelMetadataRequest) (*servingpb.GetModelMetadataResponse, error) {
	if len(request.GetMetadataField()) == 0 {
		return nil, status.Invalidf("the request names no metadata_field; give %q", SignaturesField)
	}
	for _, field := range request.GetMetadataField() {
		if field != SignaturesField {
			return nil, status.Invalidf("there is no metadata_field %s, only %q", text.Quote(field), SignaturesField)
		}
	}
	spec, signatures := v.Describe()
	packed, err := anypb.New(signatures)
	if err != nil {
		return nil, err
	}
	return &servingpb.GetModelMetadataResponse{
		ModelSpec: spec,
		Metadata:  map[string]*anypb.Any{SignaturesField: packed},
	}, nil
}

// Describe returns the version's name and its signatures, which must not be changed.
func (v *Version) Describe() (*servingpb.ModelSpec, *servingpb.SignatureDefMap) {
	defs := map[string]*tfpb.SignatureDef{}
	for _, s := range v.model.Signatures() {
		def := s.Def
		if def == nil {
			def = &tfpb.SignatureDef{Inputs: infos(s.Inputs), Outputs: infos(s.Outputs), MethodName: predictMethod}
		}
		defs[nameOf(s)] = def
	}
	return v.spec(), &servingpb.SignatureDefMap{SignatureDef: defs}
}

func infos(specs []model.Spec) map[string]*tfpb.TensorInfo {
	all := map[string]*tfpb.TensorInfo{}
	for _, spec := range specs {
		all[spec.Name] = &tfpb.TensorInfo{
			Encoding: &tfpb.TensorInfo_Name{Name: spec.Tensor},
			Dtype:    tfpb.DataType(spec.DType), TensorShape: spec.Shape.Proto(),
		}
	}
	return all
}
