package proto_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"connectrpc.com/connect"

	"github.com/thymus-network/thymus/node"
	agentstatev1 "github.com/thymus-network/thymus/proto/agentstate/v1"
	thymusv1 "github.com/thymus-network/thymus/proto/thymus/v1"
)

// plainHTTP2 is how gRPC is spoken without TLS.
func plainHTTP2() *http.Client {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &http.Client{Transport: &http.Transport{Protocols: &protocols}}
}

func Example_objects() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "thymus-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	n, err := node.Start(ctx, node.Config{Dir: dir, Listen: "127.0.0.1:0", GRPC: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()
	transport := plainHTTP2()
	defer transport.CloseIdleConnections()

	objects := agentstatev1.NewAgentStateClient(transport, "http://"+n.GRPC(), connect.WithGRPC())
	if _, err := objects.Put(ctx, &agentstatev1.PutRequest{Ns: "team", Type: "task", Id: "t1", BodyJson: `{"status":"open"}`}); err != nil {
		log.Fatal(err)
	}
	task, err := objects.Get(ctx, &agentstatev1.GetRequest{Ns: "team", Id: "t1"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(task.GetType(), task.GetBodyJson())
	// Output:
	// task {"status":"open"}
}

// Alerts always need a token, such as the operator's.
func Example_alerts() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "thymus-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	n, err := node.Start(ctx, node.Config{Dir: dir, Listen: "127.0.0.1:0", GRPC: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer n.Close()
	transport := plainHTTP2()
	defer transport.CloseIdleConnections()

	// A write that breaks an invariant raises one.
	for _, post := range [][2]string{
		{"/admin/namespaces/team/invariants", `{"rules":[{"field":"body.status","required":true}]}`},
		{"/v1/team/objects", `{"type":"task","body":{}}`},
	} {
		answer, err := http.Post(n.API()+post[0], "application/json", strings.NewReader(post[1]))
		if err != nil {
			log.Fatal(err)
		}
		answer.Body.Close()
	}

	token, err := os.ReadFile(filepath.Join(dir, "operator.token"))
	if err != nil {
		log.Fatal(err)
	}
	ctx, call := connect.NewClientContext(ctx)
	call.RequestHeader().Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	stream, err := thymusv1.NewAlertsClient(transport, "http://"+n.GRPC(), connect.WithGRPC()).Subscribe(ctx, &thymusv1.SubscribeRequest{})
	if err != nil {
		log.Fatal(err)
	}
	defer stream.Close()
	if !stream.Receive() {
		log.Fatal(stream.Err())
	}
	fmt.Println(stream.Msg().GetKind(), stream.Msg().GetSeverity(), stream.Msg().GetNs())
	// Output:
	// violation warning team
}
