package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// MinToken is the least length of a token, so that it cannot be guessed.
const MinToken = 16

// Access says who may use the console. Whoever may can read files and use the
// worker's credentials, so being on loopback is not enough.
type Access struct {
	Token string
	// TokenFile is where the token came from, if from a file.
	TokenFile string
	// Hosts are the names that the console goes by, besides localhost and addresses.
	Hosts []string
}

// Link opens the console. A browser sends the part after "#" to no one, so the token
// is in no request log or referrer.
func (a Access) Link(address string) string {
	return fmt.Sprintf("http://%s/#token=%s", address, url.QueryEscape(a.Token))
}

// knows is false for a name that someone else's DNS may have pointed here.
func (a Access) knows(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, notAddress := netip.ParseAddr(name)
	return notAddress == nil || strings.EqualFold(name, "localhost") ||
		slices.ContainsFunc(a.Hosts, func(known string) bool { return strings.EqualFold(known, name) })
}

// sameOrigin is true for the console's own page, and for a client that is no browser.
func sameOrigin(r *http.Request) bool {
	if !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site")) {
		return false
	}
	origin := r.Header.Get("Origin")
	return origin == "" || origin == "http://"+r.Host || origin == "https://"+r.Host
}

func (a Access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy":      basePolicy,
			"Cache-Control":                "no-store",
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy":              "no-referrer",
			"X-Content-Type-Options":       "nosniff",
		} {
			w.Header().Set(name, value)
		}
		if !a.knows(r.Host) {
			send(w, http.StatusForbidden, fault{Error: "the console does not go by this name; give it to serve with --console-host"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a Access) requireToken(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte("Bearer " + a.Token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch got := sha256.Sum256([]byte(r.Header.Get("Authorization"))); {
		case !sameOrigin(r):
			send(w, http.StatusForbidden, fault{Error: "the API does not answer pages of another origin"})
		case subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			send(w, http.StatusUnauthorized, fault{Error: "the token is missing or wrong; send it as Authorization: Bearer TOKEN"})
		default:
			next.ServeHTTP(w, r)
		}
	})
}
