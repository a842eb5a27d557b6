// An agent refunds an order twice, and the second refund never happens.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/thymus-network/thymus/sdk/go/thymus"
)

type refundArgs struct {
	Order string `json:"order"`
}

func main() {
	client, err := thymus.New(thymus.Config{WhenDown: thymus.Deny, Agent: "go-example"})
	if err != nil {
		log.Fatal(err)
	}
	refund := thymus.Guard(client, "refund", func(ctx context.Context, args refundArgs) (string, error) {
		_, err := thymus.Update(ctx, client, "counter", "refunds", func(count *int) error { *count++; return nil })
		return "refunded " + args.Order, err
	})

	err = client.Run(context.Background(), "", func(ctx context.Context) error {
		for range 2 {
			receipt, err := refund(ctx, refundArgs{Order: "A7"})
			var denied *thymus.DeniedError
			switch {
			case errors.As(err, &denied):
				fmt.Println("denied:", denied)
			case err != nil:
				return err
			default:
				fmt.Println(receipt)
			}
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
}
