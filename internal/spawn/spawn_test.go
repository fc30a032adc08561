package spawn

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestAPanicIsWrittenToStderrAndEndsNothingElse(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = log
	t.Setenv("TF_CPP_MIN_LOG_LEVEL", "0")
	time.Sleep(time.Second) // Package warn limits the lines of a second, and the test may have run before.

	ended, end := context.WithCancel(t.Context())
	end()
	for name, start := range map[string]func(work func()){
		"Go":        Go,
		"After":     func(work func()) { After(time.Millisecond, work) },
		"OnDone":    func(work func()) { OnDone(ended, work) },
		"OnCollect": func(work func()) { OnCollect(new([64]byte), work) },
		"Group": func(work func()) {
			var group Group
			group.Go(work)
			group.Wait()
		},
	} {
		start(func() { panic("broken in " + name) })
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
			runtime.GC()
			text, _ := os.ReadFile(log.Name())
			if _, stack, _ := strings.Cut(string(text), "broken in "+name+"\n"); strings.Contains(stack, "spawn_test.go") {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("%s has not reported the panic and its place; stderr has %q", name, text)
			}
		}
	}
}

func TestAGroupWaitsForAllItsWork(t *testing.T) {
	var group Group
	done := make([]bool, 8)
	for i := range done {
		group.Go(func() {
			time.Sleep(time.Millisecond)
			done[i] = true
		})
	}
	group.Wait()
	for i, isDone := range done {
		if !isDone {
			t.Errorf("Wait has returned before goroutine %d", i)
		}
	}
}
