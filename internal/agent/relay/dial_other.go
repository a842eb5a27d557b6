//go:build !unix

package relay

import "net"

func dial(address string) (connection, error) { return net.DialTimeout("unix", address, pickUp) }
