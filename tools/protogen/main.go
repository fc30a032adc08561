// Command protogen turns the .proto files of each folder it is given into Go messages and gRPC stubs, without protoc.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bufbuild/protocompile"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"
)

func main() {
	for _, folder := range os.Args[1:] {
		if err := generate(folder); err != nil {
			log.Fatalf("%s: %v", folder, err)
		}
	}
}

func generate(folder string) error {
	request, err := compile(folder)
	if err != nil {
		return err
	}
	plugin, err := protogen.Options{}.New(request)
	if err != nil {
		return err
	}
	gengo.GenerateVersionMarkers = false
	hasServices := false
	for _, file := range plugin.Files {
		if file.Generate {
			gengo.GenerateFile(plugin, file)
			hasServices = hasServices || len(file.Services) > 0
		}
	}
	if err := write(folder, plugin.Response()); err != nil || !hasServices {
		return err
	}
	stubs, err := generateStubs(request)
	if err != nil {
		return fmt.Errorf("gRPC stubs: %w", err)
	}
	return write(folder, stubs)
}

// generateStubs runs gRPC's plugin, which is a program and cannot be imported.
func generateStubs(request *pluginpb.CodeGeneratorRequest) (*pluginpb.CodeGeneratorResponse, error) {
	input, err := proto.Marshal(request)
	if err != nil {
		return nil, err
	}
	command := exec.Command("go", "tool", "protoc-gen-go-grpc")
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, err
	}
	response := new(pluginpb.CodeGeneratorResponse)
	return response, proto.Unmarshal(output, response)
}

func write(folder string, response *pluginpb.CodeGeneratorResponse) error {
	if response.Error != nil {
		return errors.New(response.GetError())
	}
	for _, file := range response.File {
		if err := os.WriteFile(filepath.Join(folder, file.GetName()), []byte(file.GetContent()), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// compile builds the request that protoc would send to its Go plugin.
func compile(folder string) (*pluginpb.CodeGeneratorRequest, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.proto"))
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("no .proto files: %w", errors.Join(err, os.ErrNotExist))
	}
	request := &pluginpb.CodeGeneratorRequest{Parameter: proto.String("paths=source_relative")}
	for _, path := range paths {
		request.FileToGenerate = append(request.FileToGenerate, filepath.Base(path))
	}
	sources := &protocompile.SourceResolver{ImportPaths: []string{folder, filepath.Join(folder, "../tfpb")}}
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(sources),
	}
	files, err := compiler.Compile(context.Background(), request.FileToGenerate...)
	if err != nil {
		return nil, err
	}
	added := map[string]bool{}
	var add func(protoreflect.FileDescriptor)
	add = func(file protoreflect.FileDescriptor) {
		if added[file.Path()] {
			return
		}
		added[file.Path()] = true
		for i := range file.Imports().Len() {
			add(file.Imports().Get(i).FileDescriptor)
		}
		request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(file))
	}
	for _, file := range files {
		add(file)
	}
	return request, nil
}
