// Package wire holds what the two ends of a call must agree on: the names of methods, and how tensors, errors and
// the tasks of a cluster are written.
package wire

import (
	"context"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	rpcstatus "google.golang.org/grpc/status"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

// The services. The full name of a method is "/" + service + "/" + method.
const (
	EagerService  = "tensorflow.eager.EagerService"
	WorkerService = "tensorflow.WorkerService"
)

// The sizes that both ends use.
const (
	// WindowBytes is how much may be under way unacknowledged. A fixed window spares the pings that would measure one.
	WindowBytes = 16 << 20
	// BufferBytes is how much one system call reads or writes.
	BufferBytes = 256 << 10
)

// maxErrorBytes keeps an error, of which gRPC escapes some bytes as three, within the 8 KB of headers that peers
// accept.
const maxErrorBytes = 2400

// ToRPC gives the error of a handler its gRPC code.
func ToRPC(err error) error {
	if _, hasCode := rpcstatus.FromError(err); hasCode {
		return err
	}
	text := err.Error()
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes/2] + " ... " + text[len(text)-maxErrorBytes/2:]
	}
	return rpcstatus.Error(codes.Code(status.CodeOf(err)), strings.ToValidUTF8(text, "?"))
}

// FromRPC gives the error of a call its status code, and the name of the peer.
func FromRPC(peer string, err error) error {
	if err == nil {
		return nil
	}
	failure := rpcstatus.Convert(err)
	rpcCode, text := unmasked(failure.Code(), failure.Message())
	code := status.Code(rpcCode)
	if code <= status.OK || code > status.Unauthenticated {
		code = status.Unknown
	}
	return status.Errorf(code, "%s: %s", peer, text)
}

// unmasked recovers the code and message of an error from TensorFlow. grpc-go cannot read the details that come with
// it, and reports that mismatch in the error's place.
func unmasked(code codes.Code, text string) (codes.Code, string) {
	rest, masked := strings.CutPrefix(text, "grpc-status-details-bin mismatch: grpc-status=")
	name, rest, _ := strings.Cut(rest, ", grpc-message=")
	if quoted, err := strconv.QuotedPrefix(rest); masked && err == nil {
		for real := range codes.Unauthenticated + 1 {
			if message, err := strconv.Unquote(quoted); err == nil && real.String() == name {
				return real, message
			}
		}
	}
	return code, text
}

var errHungUp = status.Errorf(status.Cancelled, "the caller has cancelled the call, or is gone")

// Cancellation returns a manager that is cancelled when the context of a handler ends.
func Cancellation(ctx context.Context) (_ *cancel.Manager, release func() bool) {
	cancelled := new(cancel.Manager)
	return cancelled, spawn.OnDone(ctx, func() { cancelled.Cancel(errHungUp) })
}
