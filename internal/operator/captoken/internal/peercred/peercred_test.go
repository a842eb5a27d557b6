package peercred_test

import (
	"net"
	"testing"

	"github.com/thymus-network/thymus/internal/operator/captoken/internal/peercred"
)

func TestOnlyAnOpenSocketOfOursIsOurs(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Logf("this machine has no %s: %v", address, err)
			continue
		}
		defer listener.Close()
		client, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		local, remote := listener.Addr().(*net.TCPAddr).AddrPort(), client.LocalAddr().(*net.TCPAddr).AddrPort()
		if own, err := peercred.IsOwn(local, remote); !own {
			t.Errorf("%s: an open socket is not ours: %v", address, err)
		}
		// A closed one has no user, which must not pass for root.
		client.Close()
		if own, _ := peercred.IsOwn(local, remote); own {
			t.Errorf("%s: a closed socket is ours", address)
		}
	}
}
