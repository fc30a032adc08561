// Package cases has a comment "fault" on each line that must be reported.
package cases

import (
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/status"
)

func headers(values []int, count func() int) {
	if n := count(); n > 0 {
		return
	}
	if count(); len(values) > 0 { // fault
		return
	}
	if values[0] = count(); values[0] > 0 { // fault
		return
	}
	switch values = nil; count() { // fault
	}
}

func goroutines(work func()) {
	spawn.Go(work)
	go work()                         // fault
	time.AfterFunc(time.Second, work) // fault
}

type thrower struct{}

func (thrower) fail() { status.Throw(nil) }

func each(visit func()) { visit() }

func direct() error {
	thrower{}.fail() // fault
	return nil
}

func throughAnInterface(t interface{ fail() }) error {
	t.fail() // fault
	return nil
}

func inALiteral() error {
	each(func() { thrower{}.fail() }) // fault
	return nil
}

func caught() (err error) {
	defer status.Catch(&err)
	thrower{}.fail()
	return nil
}

func tried() error { return status.Try(func() { thrower{}.fail() }) }

func later() (func(), error) { return func() { thrower{}.fail() }, nil }
