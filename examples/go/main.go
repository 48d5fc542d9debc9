// De-conceals its arguments in the only partition, with the PIN from CLHSM_PIN:
//
//	go run . suci-0-274-012-678-1-1-b2e9...
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"clhsm/sidf"
)

func main() {
	for _, suci := range os.Args[1:] {
		supi, err := sidf.ToSupi(context.Background(), suci)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(supi)
	}
}
