package data

import (
	"testing"

	"libtfgo/runtime/op/optest"
)

var runFamily = optest.Family()

func TestMain(m *testing.M) { runFamily(m) }
