package action

import (
	"cmp"
	"net/netip"
	"slices"
	"sort"
)

// ranges finds the longest prefix that holds an address. Prefixes nest or lie
// apart, so in order of their first address the answer is the last one that starts
// at or before the address, or one that encloses it.
type ranges []rangeEntry

type rangeEntry struct {
	prefix netip.Prefix
	// outer is the index of the narrowest enclosing range, or -1.
	outer int
	// values holds the JSON of each added field, and nil for an empty cell.
	values [][]byte
}

// arrange sorts and links the ranges. Of equal ones, the first stays.
func (r ranges) arrange() ranges {
	slices.SortStableFunc(r, func(a, b rangeEntry) int {
		return cmp.Or(a.prefix.Addr().Compare(b.prefix.Addr()), a.prefix.Bits()-b.prefix.Bits())
	})
	r = slices.CompactFunc(r, func(a, b rangeEntry) bool { return a.prefix == b.prefix })
	for i := range r {
		r[i].outer = r.enclosing(i-1, r[i].prefix.Addr())
	}
	return r
}

func (r ranges) enclosing(i int, address netip.Addr) int {
	for i >= 0 && !r[i].prefix.Contains(address) {
		i = r[i].outer
	}
	return i
}

func (r ranges) narrowest(address netip.Addr) [][]byte {
	after := sort.Search(len(r), func(i int) bool { return address.Less(r[i].prefix.Addr()) })
	if i := r.enclosing(after-1, address); i >= 0 {
		return r[i].values
	}
	return nil
}
