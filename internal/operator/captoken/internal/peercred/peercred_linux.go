package peercred

import (
	"encoding/binary"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// These are the messages of sock_diag(7). It finds one socket by its addresses,
// where /proc/net/tcp would list every one on the machine.
type (
	socketID struct {
		SourcePort, DestinationPort [2]byte
		Source, Destination         [16]byte
		Interface                   uint32
		Cookie                      [2]uint32
	}
	request struct {
		Header                     unix.NlMsghdr
		Family, Protocol, Ext, Pad uint8
		States                     uint32
		ID                         socketID
	}
	response struct {
		Header                              unix.NlMsghdr
		Family, State, Timer, Retransmits   uint8
		ID                                  socketID
		Expires, Received, Sent, UID, Inode uint32
	}
)

func isOwn(local, remote netip.AddrPort) (bool, error) {
	r, err := ask(requestFor(remote, local))
	if err != nil {
		return false, err
	}
	// A socket that its process has closed has no inode, and passes for root's.
	// And with no connection, the system answers with whatever listens at that port.
	found := r.Header.Type == unix.SOCK_DIAG_BY_FAMILY && r.Inode != 0 && r.State != unix.BPF_TCP_LISTEN
	return found && int(r.UID) == os.Geteuid(), nil
}

func requestFor(from, to netip.AddrPort) request {
	const any32 = ^uint32(0)
	r := request{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: any32}
	if from.Addr().Is4() {
		r.Family = unix.AF_INET
	}
	r.Header = unix.NlMsghdr{Len: uint32(binary.Size(r)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	r.ID.Cookie = [2]uint32{any32, any32}
	binary.BigEndian.PutUint16(r.ID.SourcePort[:], from.Port())
	binary.BigEndian.PutUint16(r.ID.DestinationPort[:], to.Port())
	copy(r.ID.Source[:], from.Addr().AsSlice())
	copy(r.ID.Destination[:], to.Addr().AsSlice())
	return r
}

func ask(q request) (r response, _ error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return r, os.NewSyscallError("socket", err)
	}
	socket := os.NewFile(uintptr(fd), "sock_diag")
	defer socket.Close()
	if err := binary.Write(socket, binary.NativeEndian, q); err != nil {
		return r, err
	}
	err = binary.Read(socket, binary.NativeEndian, &r)
	return r, err
}
