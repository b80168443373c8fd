package event

import (
	"net/netip"
	"strings"
)

// cidr is false for anything that is not an address, since logs put "-" and host
// names where addresses go.
func cidr(ip, ranges any) (bool, error) {
	list, ok := ranges.([]any)
	if !ok {
		list = []any{ranges}
	}
	text, _ := ip.(string)
	address, _ := ParseAddress([]byte(text))
	for _, item := range list {
		text, _ := item.(string)
		prefix, ok := ParseRange(text)
		if !ok && item != nil {
			return false, operandError("the second argument of cidr is not an address range")
		}
		if prefix.Contains(address) {
			return true, nil
		}
	}
	return false, nil
}

// ParseAddress reads an IP address, with or without a port. An IPv4 address
// written as IPv6 comes back as IPv4.
func ParseAddress(text []byte) (netip.Addr, bool) {
	if len(text) < len("::") {
		return netip.Addr{}, false
	}
	s := string(text)
	if s[0] == '[' || strings.Count(s, ":") == 1 {
		withPort, err := netip.ParseAddrPort(s)
		return withPort.Addr().Unmap().WithZone(""), err == nil
	}
	address, err := netip.ParseAddr(s)
	return address.Unmap().WithZone(""), err == nil
}

// ParseRange reads a CIDR range, or one address as a range of its own.
func ParseRange(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap()
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	if mapped := prefix.Bits() - (128 - 32); prefix.Addr().Is4In6() && mapped >= 0 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), mapped)
	}
	return prefix.Masked(), err == nil
}
