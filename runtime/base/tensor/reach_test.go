package tensor

import "testing"

func TestTheHostsMemoryIsKeptAsACopy(t *testing.T) {
	fed := Vector[float32](1, 2)
	defer fed.Release()
	if !fed.Expose() {
		t.Fatal("a tensor that nobody else holds was not exposed")
	}
	view := fed.View(1, Shape{1})
	defer view.Release()
	kept := view.Keep()
	defer kept.Release()
	Data[float32](fed)[1] = 7
	if got := Data[float32](kept)[0]; got != 2 {
		t.Errorf("the kept element has become %v", got)
	}
}

func TestMemoryThatTheHostHasLetGoIsKeptInPlace(t *testing.T) {
	fed := Vector[float32](1, 2)
	defer fed.Release()
	fed.Expose()
	kept := fed.Keep()
	defer kept.Release()
	if kept != fed {
		t.Error("it was copied")
	}
	if fed.Expose() {
		t.Error("it was exposed while it is kept")
	}
}

func TestHandlesShareMemoryWithTheHostUnlessItIsKept(t *testing.T) {
	for _, isKept := range []bool{false, true} {
		result := Vector[float32](1, 2)
		result.NoteHandle()
		view := result.View(0, Shape{1})
		if isKept {
			defer result.Keep().Release()
		}
		if view.Expose() == isKept {
			t.Errorf("Expose gave %v for memory of which kept is %[1]v", isKept)
		}
		ReleaseAll([]*Tensor{view, result})
	}
}
