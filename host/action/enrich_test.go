package action_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// enrich is the action, with a lookup file that holds the text.
func enrich(t testing.TB, text, options string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lookup.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return `{enrich: {lookup-file: ` + strconv.Quote(path) + `, ` + options + `}}`
}

// networks is saved as a spreadsheet would.
const networks = "\ufeffrange;site;owner\r\n10.0.0.0/8;corp;\r\n;;\r\n\r\n 10.1.0.9/16 ;\"lab; west\";Zoë\r\n2001:db8::/32;six\r\n192.0.2.7;host;\r\n"

func TestEnrich(t *testing.T) {
	byRange := enrich(t, networks, `match: {field: ip, column: range, type: cidr}`)
	const ports = "port,proto,name\n53,udp,dns\n53,tcp,dns-tcp\n53,udp,later\n5,3udp,odd\n"
	check(t, []example{
		{byRange, `{"ip":"10.1.2.3"}{"ip":"::ffff:10.2.0.1"}`, `{"ip":"10.1.2.3","site":"lab; west","owner":"Zoë"}` + "\n" + `{"ip":"::ffff:10.2.0.1","site":"corp"}`},
		{byRange, `{"ip":"[2001:db8::1]:443"}{"ip":"192.0.2.7:80","site":0}`, `{"ip":"[2001:db8::1]:443","site":"six"}` + "\n" + `{"ip":"192.0.2.7:80","site":0}`},
		{byRange, `{"ip":"11.0.0.1"}{"ip":"s3.amazonaws.com"}{"ip":null}`, `{"ip":"11.0.0.1"}` + "\n" + `{"ip":"s3.amazonaws.com"}` + "\n" + `{"ip":null}`},
		{enrich(t, ports, `match: [{field: port}, {field: n.proto}], add: {n.name: name}, overwrite: true`),
			`{"port":53,"n":{"name":0,"proto":"udp"}}{"port":53}`, `{"port":53,"n":{"name":"dns","proto":"udp"}}` + "\n" + `{"port":53}`},
		{enrich(t, "id,name\n1,Zo\xeb\n", `encoding: windows-1252, match: {field: id}`), `{"id":1}`, `{"id":1,"name":"Zoë"}`},
		{enrich(t, "id,name\n", `match: {field: id}, add: {n: name}`), `{"id":1}`, `{"id":1}`},
	})
}

func TestBadLookupFiles(t *testing.T) {
	for actions, want := range map[string]string{
		enrich(t, networks, `match: {field: ip}`):                             `0.enrich.match.0.column: lookup.csv has no column "ip"; it has range, site, owner`,
		enrich(t, networks, `match: {field: site}, add: {a: b}`):              `no column "b"`,
		enrich(t, networks+"10/8;x\r\n", `match: {field: range, type: cidr}`): `lookup.csv, line 8: range is not an address`,
		enrich(t, "id,name\n1,Zo\xeb\n", `match: {field: id}`):                `lookup.csv: line 2: `,
		`{enrich: {lookup-file: /no/such/lookup.csv, match: {field: id}}}`:    `0.enrich.lookup-file: cannot read`,
	} {
		if _, err := compile(actions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", actions, err, want)
		}
	}
}

func TestEnrichTakesTheLongestPrefix(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	address := func() netip.Addr {
		if b := byte(random.IntN(256)); random.IntN(2) == 0 {
			return netip.AddrFrom4([4]byte{b, byte(random.IntN(4))})
		}
		return netip.AddrFrom16([16]byte{byte(random.IntN(256)), byte(random.IntN(4))})
	}
	prefixes, file := make([]netip.Prefix, 300), "ip,row\n"
	for i := range prefixes {
		prefixes[i] = netip.PrefixFrom(address(), 4+random.IntN(13))
		file += fmt.Sprintf("%s,%d\n", prefixes[i], i)
	}
	var in, want strings.Builder
	for range 1000 {
		ip, best := address(), -1
		for i, prefix := range prefixes {
			if prefix.Contains(ip) && (best < 0 || prefix.Bits() > prefixes[best].Bits()) {
				best = i
			}
		}
		if fmt.Fprintf(&in, `{"ip":"%s"}`, ip); best < 0 {
			fmt.Fprintf(&want, "{\"ip\":\"%s\"}\n", ip)
		} else {
			fmt.Fprintf(&want, "{\"ip\":\"%s\",\"row\":\"%d\"}\n", ip, best)
		}
	}
	check(t, []example{{enrich(t, file, `match: {field: ip, type: cidr}`), in.String(), want.String()}})
}
