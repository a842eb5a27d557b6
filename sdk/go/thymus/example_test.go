package thymus_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/thymus-network/thymus/sdk/go/thymus"
)

func ExampleGuard() {
	url, stop := exampleNode() // it has a rule against refunding an order twice
	defer stop()

	client, err := thymus.New(thymus.Config{URL: url, WhenDown: thymus.Deny})
	if err != nil {
		log.Fatal(err)
	}
	type Order struct {
		ID string `json:"order"`
	}
	refund := thymus.Guard(client, "refund", func(_ context.Context, o Order) (string, error) {
		fmt.Println("refunding", o.ID)
		return "done", nil
	})

	err = client.Run(context.Background(), "ticket-1", func(ctx context.Context) error {
		if _, err := refund(ctx, Order{ID: "A7"}); err != nil {
			return err
		}
		_, err := refund(ctx, Order{ID: "A7"})
		return err
	})
	if denied := new(thymus.DeniedError); errors.As(err, &denied) {
		fmt.Println(denied.Message)
	}
	// Output:
	// refunding A7
	// This order was already refunded.
}
