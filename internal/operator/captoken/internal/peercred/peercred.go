// Package peercred asks the system which user is at the other end of a TCP connection on loopback.
package peercred

import "net/netip"

// IsOwn reports whether a process of this user's has the socket at remote that is connected to local.
// An error means that the system does not say.
func IsOwn(local, remote netip.AddrPort) (bool, error) {
	unmapped := func(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
	return isOwn(unmapped(local), unmapped(remote))
}
