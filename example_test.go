package libtfgo_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"libtfgo"
)

func Example() {
	model, err := libtfgo.Load("examples/classify/model")
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	image, _ := os.ReadFile("examples/classify/samples/bag.png")
	file, _ := libtfgo.NewTensor([]string{string(image)})
	outputs, err := model.Run(context.Background(), map[string]*libtfgo.Tensor{"file": file})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(libtfgo.Values[string](outputs["label"]))
	// Output: [bag] <nil>
}

func ExampleNewTensor() {
	fmt.Println(libtfgo.NewTensor([]float32{1, 2, 3, 4, 5, 6}, 2, 3))
	fmt.Println(libtfgo.NewTensor([]float32{1, 2}, 2, 3))
	// Output:
	// float32 [2, 3] <nil>
	// <nil> 2 values do not fill the shape [2, 3]
}

func ExampleModel_Signatures() {
	model, err := libtfgo.Load("examples/classify/model")
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	for _, signature := range model.Signatures() {
		fmt.Printf("%s takes %+v\n", signature.Name, signature.Inputs)
	}
	// Output: serving_default takes [{Name:file Type:string Shape:[] Optional:false}]
}
