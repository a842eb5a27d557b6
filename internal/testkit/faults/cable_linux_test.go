package faults

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

// A cable carries connections to one address. While it is cut nothing passes, not even that an end has closed.
type cable struct {
	net.Listener
	whole sync.RWMutex
}

func newCable(t *testing.T, to string) *cable {
	c := &cable{Listener: testkit.Must(net.Listen("tcp", "127.0.0.1:0"))}
	t.Cleanup(func() { c.Close() })
	go func() {
		for {
			near, err := c.Accept()
			if err != nil {
				return
			}
			go c.connect(near, to)
		}
	}()
	return c
}

func (c *cable) cut() (mend func()) {
	c.whole.Lock()
	return c.whole.Unlock
}

func (c *cable) awaitWhole() {
	c.whole.RLock()
	defer c.whole.RUnlock()
}

func (c *cable) connect(near net.Conn, to string) {
	defer near.Close()
	c.awaitWhole()
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	go c.carry(near, far)
	c.carry(far, near)
}

func (c *cable) carry(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	for data := make([]byte, 32<<10); ; {
		n, err := from.Read(data)
		c.awaitWhole()
		if _, failed := to.Write(data[:n]); failed != nil || err != nil {
			return
		}
	}
}
