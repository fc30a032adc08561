// Command growth runs each workload at full size and at a tenth of it, and prints what each step costs. It fails if a
// cost grows much faster than the size. Arguments name the workloads to run, and the default is all.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"libtfgo/runtime/base/status"
)

const (
	factor = 10
	// A cost may grow by worstRatio: the larger size no longer fits in the caches. A square would grow by 100.
	worstRatio = 25
	// Below these, the cost of the smaller size is mostly noise.
	leastSeconds, leastBytes = 0.02, 4 << 20
)

var (
	rounds = flag.Int("rounds", 3, "how many times to measure; the least cost counts")
	size   = flag.Int("size", 0, "run one workload at this size in this process, and print its costs as JSON")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *size > 0 {
		report := func() { status.Check(json.NewEncoder(os.Stdout).Encode(measure(named(flag.Arg(0)), *size))) }
		if err := status.Try(report); err != nil {
			log.Fatal(err)
		}
		return
	}
	chosen := workloads
	if flag.NArg() > 0 {
		chosen = nil
		for _, name := range flag.Args() {
			chosen = append(chosen, named(name))
		}
	}
	fmt.Println("| Workload | Step | CPU seconds | Times a tenth | Peak MB | Times a tenth |\n|---|---|--:|--:|--:|--:|")
	var steep []string
	for _, w := range chosen {
		small, large, title := leastCosts(w, w.size/factor), leastCosts(w, w.size), w.title
		for i, c := range large {
			fmt.Printf("| %s | %s | %.2f | %.1f | %.0f | %.1f |\n",
				title, c.Step, c.Seconds, c.Seconds/small[i].Seconds, c.Bytes/1e6, c.Bytes/small[i].Bytes)
			title = ""
			// The kernel's time is not judged: on a virtual machine, what a fresh page costs varies severalfold.
			if c.UserSeconds > worstRatio*max(small[i].UserSeconds, leastSeconds) ||
				c.Bytes > worstRatio*max(small[i].Bytes, leastBytes) {
				steep = append(steep, w.name+": "+c.Step)
			}
		}
	}
	if steep != nil {
		log.Fatalf("these cost more than %d times what a tenth costs: %q", worstRatio, steep)
	}
}

func named(name string) workload {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	if !slices.Contains(names, name) {
		log.Fatalf("there is no workload %q; choose from %q", name, names)
	}
	return workloads[slices.Index(names, name)]
}

// leastCosts measures in fresh processes, so that no run finds memory that another has left.
func leastCosts(w workload, size int) (least []cost) {
	for range max(*rounds, 1) {
		child := exec.Command(status.Must(os.Executable()), "-size", strconv.Itoa(size), w.name)
		child.Stderr = os.Stderr
		var costs []cost
		output, err := child.Output()
		if err == nil {
			err = json.Unmarshal(output, &costs)
		}
		if err != nil {
			log.Fatalf("%s of size %d: %v", w.name, size, err)
		}
		for i, c := range least {
			costs[i] = cost{
				c.Step, min(costs[i].Seconds, c.Seconds), min(costs[i].UserSeconds, c.UserSeconds), min(costs[i].Bytes, c.Bytes),
			}
		}
		least = costs
	}
	return least
}
