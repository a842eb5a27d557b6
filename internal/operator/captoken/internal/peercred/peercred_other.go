//go:build !linux

package peercred

import (
	"net/netip"
	"os"

	"github.com/shirou/gopsutil/v4/net"
	"github.com/shirou/gopsutil/v4/process"
)

func isOwn(local, remote netip.AddrPort) (bool, error) {
	connections, err := net.ConnectionsWithoutUids("tcp")
	if err != nil {
		return false, err
	}
	for _, c := range connections {
		if c.Pid > 0 && is(c.Laddr, remote) && is(c.Raddr, local) {
			return sameUser(c.Pid, int32(os.Getpid()))
		}
	}
	return false, nil
}

func is(listed net.Addr, wanted netip.AddrPort) bool {
	ip, err := netip.ParseAddr(listed.IP)
	return err == nil && ip.Unmap() == wanted.Addr() && listed.Port == uint32(wanted.Port())
}

func sameUser(a, b int32) (bool, error) {
	first, err := (&process.Process{Pid: a}).Username()
	if err != nil {
		return false, err
	}
	second, err := (&process.Process{Pid: b}).Username()
	return err == nil && first == second, err
}
