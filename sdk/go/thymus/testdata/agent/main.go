// Command agent pays three orders. In its first life, it is stopped during the second in the way that its argument says.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/thymus-network/thymus/sdk/go/thymus"
)

func main() {
	ctx, way := context.Background(), os.Args[1]
	config := thymus.Config{WhenDown: thymus.Deny, Agent: "payer", Namespace: os.Args[2]}
	if way == "hang" {
		config.DrainWait = 50 * time.Millisecond
	}
	client := must(thymus.New(config))
	var memory struct{ Next int }
	handover := func() thymus.Handover {
		return thymus.Handover{WorkingMemory: memory, Environment: map[string]string{"TZ": "UTC"}, Version: thymus.Version{Code: "c1"}}
	}
	last, err := client.Resume(ctx, &memory)
	first := errors.Is(err, thymus.ErrNotFound)
	if !first {
		fmt.Println("resumed", must(last, err).Trigger, memory.Next, last.Environment["TZ"], last.Version.Code)
	}
	defer client.ShutdownOnSignal(handover)()
	if !first || way != "quiesce" {
		must(client.Acquire(ctx, "queue", "", time.Hour))
	}

	draining := func() bool {
		soon, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		defer cancel()
		return client.Step(soon, func(context.Context) error { return nil }) != nil
	}
	type order struct {
		Order, Account int
		Share          float64
	}
	pay := thymus.Guard(client, "transfer", func(_ context.Context, o order) (string, error) {
		fmt.Println("paying", o.Order)
		if first && o.Order == 1 {
			if way == "quiesce" {
				go func() { must(client.Quiesce(ctx, thymus.Scheduled, handover)) }()
			}
			for !draining() || way == "hang" {
				time.Sleep(time.Millisecond)
			}
		}
		return fmt.Sprint("receipt-", o.Order), nil
	})
	payNext := func(ctx context.Context) error {
		receipt, err := pay(ctx, order{memory.Next, 9007199254740993, 0.1})
		if earlier := new(thymus.NotRepeatedError); errors.As(err, &earlier) {
			receipt, err = earlier.Status, nil
		}
		fmt.Println("got", receipt)
		memory.Next++
		return err
	}
	for memory.Next < 3 {
		if way == "step" || way == "quiesce" {
			must(0, client.Step(ctx, payNext))
		} else {
			must(0, payNext(ctx))
		}
	}
	if first {
		return
	}
	fmt.Println("released", must(client.Shutdown(ctx, handover)).Released[0])
	if _, err := pay(ctx, order{}); errors.Is(err, thymus.ErrShutDown) {
		fmt.Println("refused")
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
