package main

import (
	"cmp"
	"crypto/rand"
	"net"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bucketline/bucketline/host/console"
)

const tokenVariable = "BUCKETLINE_CONSOLE_TOKEN"

// consoleFlags say who may use the console.
type consoleFlags struct {
	console.Access
	// madeUp says that no one has given a token, so the link is the only way to learn it.
	madeUp bool
}

func (f *consoleFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.TokenFile, "console-token-file", os.Getenv(tokenVariable+"_FILE"),
		"a `file` with the console's token (default: $"+tokenVariable+", or a new one at each start)")
	flags.StringSliceVar(&f.Hosts, "console-host", strings.FieldsFunc(os.Getenv("BUCKETLINE_CONSOLE_HOST"), func(r rune) bool { return r == ',' }),
		"a host `name` that the console is reached by, besides localhost and addresses; may be repeated")
}

func (f *consoleFlags) findToken() error {
	f.Token = os.Getenv(tokenVariable)
	if f.TokenFile != "" {
		saved, err := os.ReadFile(f.TokenFile)
		if err != nil {
			return usagef("cannot read the console's token: %w", err)
		}
		f.Token = string(saved)
	} else if f.madeUp = f.Token == ""; f.madeUp {
		f.Token = rand.Text()
	}
	f.Token = strings.TrimSpace(f.Token)
	if len(f.Token) < console.MinToken || strings.ContainsFunc(f.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return usagef("%s: the console's token needs at least %d visible ASCII characters", cmp.Or(f.TokenFile, tokenVariable), console.MinToken)
	}
	return os.Unsetenv(tokenVariable) // Plugins would inherit it.
}

// invitation leaves a given token out of the log, which others may read.
func (f *consoleFlags) invitation(listening net.Addr) string {
	address := listening.String()
	if host, port, _ := net.SplitHostPort(address); net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("localhost", port)
	}
	if f.madeUp {
		return "the console is at " + f.Link(address)
	}
	return "the console is at http://" + address + "/ and asks for the token that was given"
}
