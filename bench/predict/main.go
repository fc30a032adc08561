// Predict calls a server's gRPC method Predict from several clients, and prints the rate and the median latency.
//
//	go run ./bench/predict -clients 8 localhost:8500 request.json
//
// The file holds a PredictRequest in JSON, as grpcurl takes it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"

	"libtfgo/internal/spawn"
	"libtfgo/proto/servingpb"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func callUntil(end time.Time, address string, request *servingpb.PredictRequest) (latencies []time.Duration) {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(err)
	defer connection.Close()
	client := servingpb.NewPredictionServiceClient(connection)
	for start := time.Now(); start.Before(end); start = time.Now() {
		_, err := client.Predict(context.Background(), request)
		check(err)
		latencies = append(latencies, time.Since(start))
	}
	return latencies
}

func main() {
	clients := flag.Int("clients", 1, "how many calls are under way at once")
	duration := flag.Duration("time", 5*time.Second, "for how long to call")
	flag.Parse()
	contents, err := os.ReadFile(flag.Arg(1))
	check(err)
	request := new(servingpb.PredictRequest)
	check(protojson.Unmarshal(contents, request))

	start, latencies := time.Now(), make([][]time.Duration, *clients)
	var running spawn.Group
	for i := range latencies {
		running.Go(func() { latencies[i] = callUntil(start.Add(*duration), flag.Arg(0), request) })
	}
	running.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(latencies...)))
	fmt.Printf("%.1f requests a second, median %v\n", float64(len(all))/time.Since(start).Seconds(), all[len(all)/2])
}
