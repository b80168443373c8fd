//go:build unix

package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/bucketline/bucketline/internal/e2e"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A lock is a server's settings, with the flags that get a client past them.
type lock func(home *e2e.Home) (config string, flags []string)

func nkeyLock(home *e2e.Home) (string, []string) {
	user := must(nkeys.CreateUser())
	return fmt.Sprintf("authorization {users: [{nkey: %s}]}", must(user.PublicKey())),
		[]string{"--nats-nkey", home.File("user.nk", string(must(user.Seed())))}
}

func credentialsLock(home *e2e.Home) (string, []string) {
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	systemID, claims := must(system.PublicKey()), jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = jwt.NoLimit
	credentials := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed())))
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}",
			must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
			systemID, must(jwt.NewAccountClaims(systemID).Encode(operator)), claims.Subject, must(claims.Encode(operator))),
		[]string{"--nats-creds", home.File("user.creds", string(credentials))}
}

// tlsLock has one certificate stand for the authority, the server and the client.
func tlsLock(home *e2e.Home) (string, []string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	file := func(kind string, der []byte) string {
		return home.File(kind+".pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	cert := file("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private)))
	key := file("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
	return fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true, timeout: 60}", cert, key),
		[]string{"--nats-tls-ca", cert, "--nats-tls-cert", cert, "--nats-tls-key", key}
}

func TestNATSAsksWhoIsThere(t *testing.T) {
	t.Parallel()
	for name, lock := range map[string]lock{"nkey": nkeyLock, "credentials": credentialsLock, "tls": tlsLock} {
		t.Run(name, func(t *testing.T) {
			home, in, out := e2e.NewHome(t), e2e.NewFolder(t), e2e.NewFolder(t)
			config, flags := lock(home)
			options := must(server.ProcessConfigFile(home.File("nats.conf", fmt.Sprintf("listen: \"127.0.0.1:-1\"\njetstream {store_dir: %q}\n%s", t.TempDir(), config))))
			options.NoSigs, options.AuthTimeout = true, 60
			nats := must(server.NewServer(options))
			nats.Start()
			t.Cleanup(nats.Shutdown)
			e2e.Await(t, "NATS", func() bool { return nats.ReadyForConnections(time.Second) })
			home.Env = []string{"BUCKETLINE_NATS=" + nats.ClientURL()}

			home.Serve().Wait().Expect(1, "cannot connect")
			home.Serve(flags...).AwaitReadiness(http.StatusOK)
			text, ids := e2e.Events("a", 5)
			in.Put("a", text)
			job := home.Job("name: web\ninput: {file: {%s}}\noutput: {file: {%s, object-name: {name: out}}}", in.Options(), out.Options())
			home.Run(append(flags, "deploy", job)...).Expect(0)
			home.Run(append(flags, "trigger", "web", "--wait")...).Expect(0)
			e2e.ExpectDelivered(t, out, "", ids)

			// A nats output gets in as the host does, unless it names its server.
			const publishing = "name: publish\ninput: {file: {%s}}\noutput: {nats: {subject: logs, retry: {retries: 0}, %s}}"
			home.Run(append(flags, "run", home.Job(publishing, in.Options(), ""))...).Expect(1, "no JetStream stream")
			home.Run(append(flags, "run", home.Job(publishing, in.Options(), "url: "+strconv.Quote(nats.ClientURL())))...).Expect(1, "cannot connect")
		})
	}
}
