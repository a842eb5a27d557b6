//go:build !unix

package hookclient

import "net"

func dial(address string) (connection, error) { return net.DialTimeout("unix", address, pickUp) }
