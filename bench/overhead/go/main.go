// This command times one run of a model through the Go interface, as overhead.cpp does for C and C++.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"libtfgo"
	"libtfgo/runtime/base/status"
)

func main() {
	model := status.Must(libtfgo.LoadWith(os.Args[1], libtfgo.Options{Threads: 1}))
	inputs := map[string]*libtfgo.Tensor{}
	for _, signature := range model.Signatures() {
		if signature.Name == "serving_default" {
			for _, spec := range signature.Inputs {
				inputs[spec.Name] = zeros(spec.Shape)
			}
		}
	}
	cancellable, stop := context.WithCancel(context.Background())
	defer stop()
	report("Go", func() { status.Must(model.Run(context.Background(), inputs)) })
	report("Go, cancellable", func() { status.Must(model.Run(cancellable, inputs)) })
}

func zeros(shape []int) *libtfgo.Tensor {
	count := 1
	for i := range shape {
		shape[i] = max(shape[i], 1)
		count *= shape[i]
	}
	return status.Must(libtfgo.NewTensor(make([]float32, count), shape...))
}

func report(name string, run func()) {
	least := time.Hour
	for end := time.Now().Add(time.Second); time.Now().Before(end); {
		start, runs := time.Now(), 1
		if least < 100*time.Microsecond {
			runs = 200
		}
		for range runs {
			run()
		}
		least = min(least, time.Since(start)/time.Duration(runs))
	}
	fmt.Printf("%-24s %10.2f µs\n", name, least.Seconds()*1e6)
}
