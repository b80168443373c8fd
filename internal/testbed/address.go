package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// The ports lie below those that the system hands out, and a process uses each once. So a
// server that is killed finds its port free again, and its peers reach no stranger meanwhile.
const firstPort, ports = 12_000, 20_000

var portOffset, portsTried = rand.Int64N(ports), atomic.Int64{}

// FreeAddresses finds loopback addresses that nothing listens on.
func FreeAddresses(count int) (addresses []string, err error) {
	for tries := 0; len(addresses) < count; tries++ {
		address := fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsTried.Add(1))%ports)
		if listener, err := net.Listen("tcp", address); err == nil {
			listener.Close()
			addresses = append(addresses, address)
		} else if tries > ports {
			return nil, err
		}
	}
	return addresses, nil
}
