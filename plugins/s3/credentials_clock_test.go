package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const sessionLife = 15 * time.Minute

// A tokenService answers in memory, so that hours can pass on a test's clock. The key of a session is its end.
type tokenService struct {
	issued  int
	refuses bool
}

func (s *tokenService) Do(*http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	if s.refuses {
		reply.WriteHeader(http.StatusForbidden)
		fmt.Fprint(reply, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
		return reply.Result(), nil
	}
	s.issued++
	fmt.Fprintf(reply, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>x</SecretAccessKey>
		<SessionToken/><Expiration>%[1]s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, time.Now().Add(sessionLife).UTC().Format(time.RFC3339))
	return reply.Result(), nil
}

func (s *tokenService) role(t *testing.T) aws.CredentialsProvider {
	connection := Connection{RoleARN: "arn:aws:iam::1:role/writer"}
	loaded, err := loadConfig(t.Context(), connection, s)
	check(t, err)
	return newCredentials(connection, loaded, s, nil)
}

func expectMinutesLeft(t *testing.T, role aws.CredentialsProvider) {
	t.Helper()
	found, err := role.Retrieve(t.Context())
	check(t, err)
	end, err := time.Parse(time.RFC3339, found.AccessKeyID)
	check(t, err)
	if left := time.Until(end); left < 2*time.Minute {
		t.Fatalf("a request is signed with a session that has %s left", left)
	}
}

func TestSessionsAreRenewedWellBeforeTheyEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const span = 3 * time.Hour
		service := new(tokenService)
		role := service.role(t)
		for start := time.Now(); time.Since(start) < span; time.Sleep(10 * time.Second) {
			expectMinutesLeft(t, role)
		}
		if most := int(2 * span / sessionLife); service.issued > most {
			t.Errorf("%d sessions were asked for, want at most %d", service.issued, most)
		}
	})
}

func TestAnHourOfRefusedRenewalsIsAPassingFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		service := new(tokenService)
		role := service.role(t)
		expectMinutesLeft(t, role)
		service.refuses = true
		time.Sleep(sessionLife)
		for range 60 {
			_, err := role.Retrieve(t.Context())
			expect(t, err, passing, "cannot assume role", "AccessDenied")
			time.Sleep(time.Minute)
		}
		service.refuses = false
		expectMinutesLeft(t, role)
	})
}
