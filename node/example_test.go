package node_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/thymus-network/thymus/node"
)

func ExampleStart() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "thymus-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	n, err := node.Start(ctx, node.Config{Dir: dir, Listen: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()

	answer, err := http.Post(n.API()+"/v1/default/gate", "application/json",
		strings.NewReader(`{"op":"call","tool":"refund","args":{"order":"A7"}}`))
	if err != nil {
		log.Fatal(err)
	}
	defer answer.Body.Close()
	var ruling struct{ Decision string }
	if err := json.NewDecoder(answer.Body).Decode(&ruling); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ruling.Decision)
	// Output:
	// allow
}
