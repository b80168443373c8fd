package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

// A gate is a store that notes who signed each request, and refuses the key "expired".
type gate struct {
	mu      sync.Mutex
	signers []string
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.signers = append(g.signers, signer(r))
	if signer(r) == "expired" {
		refuse(w, http.StatusBadRequest, "ExpiredToken")
	}
}

func (g *gate) expectSigners(t *testing.T, want ...string) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Equal(g.signers, want) {
		t.Errorf("requests were signed by %q, want %q", g.signers, want)
	}
}

// signer gives a request's access key, followed by its session token.
func signer(r *http.Request) string {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(credential, "/")
	return key + r.Header.Get("X-Amz-Security-Token")
}

func touch(t *testing.T, s *source) error {
	_, err := read(t, s, sdk.Object{Key: "k"}, 0)
	return err
}

func withoutKeys(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
}

func writeFile(t *testing.T, path, text string) string {
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestWhoSigns(t *testing.T) {
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", writeFile(t, filepath.Join(t.TempDir(), "credentials"), "[ops]\naws_access_key_id=ops\naws_secret_access_key=x\n"))
	g := new(gate)
	store := mock(t, g.ServeHTTP)
	for _, o := range []options{{}, {"access-key": "own\n", "secret-key": "x", "security-token": "+token"}, {"profile": "ops"}, {"anonymous": true}} {
		check(t, touch(t, newSource(t, store, o)))
	}
	g.expectSigners(t, testbed.AccessKey, "own+token", "ops", "")

	withoutKeys(t)
	expect(t, touch(t, newSource(t, store)), sdk.ErrConfig, "no AWS credentials", "anonymous")
	expect(t, touch(t, newSource(t, store, options{"role-arn": "arn:aws:iam::1:role/reader"})), sdk.ErrConfig, "no AWS credentials")
}

func TestAnExpiredTokenIsReadAgainFromItsFile(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "credentials"), "[default]\naws_access_key_id=expired\naws_secret_access_key=x\n")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
	withoutKeys(t)
	g := new(gate)
	s := newSource(t, mock(t, g.ServeHTTP))
	expect(t, touch(t, s), passing, "ExpiredToken")
	writeFile(t, path, "[default]\naws_access_key_id=renewed\naws_secret_access_key=x\n")
	check(t, touch(t, s))
	g.expectSigners(t, "expired", "renewed")
}

func TestARoleIsAssumedAndRenewedEarly(t *testing.T) {
	const role = "arn:aws:iam::1:role/reader"
	sessions := []struct {
		key  string
		life time.Duration
	}{{"short", time.Minute}, {"expired", time.Hour}, {"long", time.Hour}}
	var issued atomic.Int32
	g := new(gate)
	store := mock(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("Action") != "AssumeRole":
			g.ServeHTTP(w, r)
		case r.FormValue("RoleArn") != role || r.FormValue("ExternalId") != "tenant" || signer(r) != testbed.AccessKey:
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not trusted.</Message></Error></ErrorResponse>")
		default:
			session := sessions[issued.Add(1)-1]
			fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>x</SecretAccessKey>
				<SessionToken/><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, session.key, time.Now().Add(session.life).UTC().Format(time.RFC3339))
		}
	})
	expect(t, touch(t, newSource(t, store, options{"role-arn": role})), sdk.ErrConfig, "cannot assume role "+role, "Not trusted")

	s := newSource(t, store, options{"role-arn": role, "external-id": "tenant"})
	check(t, touch(t, s))
	expect(t, touch(t, s), passing)
	check(t, touch(t, s))
	check(t, touch(t, s))
	g.expectSigners(t, "short", "expired", "long", "long")
}

func TestAContainersRoleComesWithTheDefaultChain(t *testing.T) {
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"AccessKeyId":"task","SecretAccessKey":"x","Token":"+token","Expiration":%q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	defer agent.Close()
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.URL)
	withoutKeys(t)
	g := new(gate)
	check(t, touch(t, newSource(t, mock(t, g.ServeHTTP))))
	g.expectSigners(t, "task+token")
}

func TestAFailedCredentialProcessShowsNoOutput(t *testing.T) {
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, filepath.Join(t.TempDir(), "config"), "[profile ops]\ncredential_process = echo "+testbed.SecretKey+"\n"))
	expect(t, touch(t, newSource(t, mock(t, new(gate).ServeHTTP), options{"profile": "ops"})), sdk.ErrConfig, "credential_process")
}

func TestABatchIsHeldWhileWritingIsForbidden(t *testing.T) {
	store := newStore(t)
	s, target := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1", Unique: true}
	receipt := stage(t, s, target, "body")
	store.breakNext(1, "CompleteMultipartUpload", before, testbed.Refuse(403, "AccessDenied"))
	expect(t, s.Publish(t.Context(), target, receipt), sdk.ErrDenied)
	store.breakNext(1, "CompleteMultipartUpload", before, testbed.Refuse(400, "ExpiredToken"))
	expect(t, s.Publish(t.Context(), target, receipt), passing)
	check(t, s.Publish(t.Context(), target, receipt))
	store.expectObject(t, "k", []byte("body"))
}
