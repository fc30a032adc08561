// Package servingpb holds TensorFlow Serving's messages and gRPC services, with only the fields in use. It is for the
// command alone, and the library does not import it.
package servingpb

//go:generate go run -C ../../tools/protogen . ../../proto/servingpb
