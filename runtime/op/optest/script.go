package optest

import (
	"strings"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Script runs stateful ops one after another in one environment.
type Script struct {
	T   *testing.T
	Env *op.Env

	outputs List
}

// NewScript returns a script whose outputs last until the test ends.
func NewScript(t *testing.T) *Script {
	s := &Script{T: t, Env: NewEnv()}
	t.Cleanup(s.close)
	return s
}

func (s *Script) close() {
	tensor.ReleaseAll(s.outputs)
	s.Env.Resources.Close()
}

// All runs an op that must succeed, and returns its outputs.
func (s *Script) All(name string, attrs Attrs, in ...any) List {
	s.T.Helper()
	outputs := Run(s.T, s.Env, name, attrs, in...)
	s.outputs = append(s.outputs, outputs...)
	return outputs
}

// Do is All, and returns the first output, if there is one.
func (s *Script) Do(name string, attrs Attrs, in ...any) *tensor.Tensor {
	s.T.Helper()
	if outputs := s.All(name, attrs, in...); len(outputs) > 0 {
		return outputs[0]
	}
	return nil
}

// Gives runs an op whose first output must equal want.
func (s *Script) Gives(want *tensor.Tensor, name string, attrs Attrs, in ...any) {
	s.T.Helper()
	Equal(s.T, s.Do(name, attrs, in...), want, 0)
}

// Fails runs an op that must fail with the code, and with a message of which says is a part.
func (s *Script) Fails(code status.Code, says, name string, attrs Attrs, in ...any) {
	s.T.Helper()
	if _, err := Try(s.T, s.Env, name, attrs, in...); status.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
		s.T.Errorf("%s gave code %d (%v), want code %d saying %q", name, status.CodeOf(err), err, code, says)
	}
}

// LeaksNothing runs body in a script of its own, and checks that its memory is free afterwards. Body must not make
// tensors other than by running ops.
func LeaksNothing(t *testing.T, body func(*Script)) {
	t.Helper()
	before, s := buffer.InUse(), &Script{T: t, Env: NewEnv()}
	body(s)
	s.close()
	if buffer.InUse() != before {
		t.Errorf("%d bytes leaked", buffer.InUse()-before)
	}
}
