package delivery_test

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestSIGTERMFlushesWhatHasBeenRead(t *testing.T) {
	r := newRig(t)
	r.define("fingerprinting: true", "["+r.s3(gzipped+", batch: {timeout: 30m}")+", {print: {}}]")
	r.put("in/0", "read", 1)
	read := r.ids
	r.add(1, 5)
	r.onRead("in/001", func() testbed.Fault { return testbed.Stall(time.Hour) })
	process := r.start()
	e2e.Await(t, "the first event", func() bool { return process.Stdout() != "" })
	process.Signal(syscall.SIGTERM)
	s := process.Wait().Expect(1, "interrupted").Summary()
	equal(t, "read and pending", [2]int64{s.Objects.Read, s.Objects.Pending}, [2]int64{1, 1})
	e2e.ExpectDelivered(t, r.Store, "out/", read)

	r.Proxy.SetHook(nil)
	r.run().Expect(0)
	r.expectDelivered()
}

func TestTheFirstInterruptFinishesTheWorkInHand(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(2, 5)
	process, release := r.hold("before UploadPart")
	process.Signal(os.Interrupt)
	process.AwaitStderr("interrupt again")
	release()
	process.Wait().Expect(0)
	r.expectDelivered()
}

func TestTheFirstInterruptDropsWorkThatIsStuck(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(2, 5)
	process, _ := r.hold("after UploadPart")
	process.Signal(os.Interrupt)
	equal(t, "pending", process.Wait().Expect(1, "interrupted").Summary().Objects.Pending, 2)
	e2e.ExpectDelivered(t, r.Store, "out/", nil)
	r.run().Expect(0)
	r.expectDelivered()
}

func TestTheSecondInterruptStopsAtOnce(t *testing.T) {
	r := newRig(t)
	r.define("", r.s3(gzipped))
	r.add(2, 5)
	process, _ := r.hold("after CompleteMultipartUpload") // which the first interrupt waits for
	process.Signal(os.Interrupt)
	process.AwaitStderr("interrupt again")
	process.Signal(os.Interrupt)
	equal(t, "a summary", strings.Contains(process.Wait().Expect(1).Stderr, `"objects"`), false)
	r.run().Expect(0)
	r.expectDelivered()
}

// The retries are the default ones, so a wrong setting that was retried would say "trying again".
func TestAWrongSettingGivesOneSentence(t *testing.T) {
	r := newRig(t)
	r.add(1, 5)
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	e2e.Must(t, err)
	e2e.Must(t, closed.Close())
	for options, sentence := range map[string]string{
		fmt.Sprintf("bucket-name: nowhere, endpoint: %q", r.Proxy.Endpoint):       `bucket "nowhere" does not exist`,
		r.Options() + ", access-key: stranger, secret-key: whatever":              "does not know the access key",
		r.Options() + ", access-key: '${secret|s3-access}', secret-key: mistyped": "the secret key does not go with the access key",
		r.Options() + ", region: eu-west-1":                                       "us-east-1",
		fmt.Sprintf("bucket-name: any, endpoint: 'http://%s'", closed.Addr()):     "cannot reach endpoint",
	} {
		for _, sides := range [][2]string{{options, r.Options()}, {r.Options(), options}} {
			r.Job("name: test\ninput: {s3: {%s, object-names: [in/]}}\noutput: {s3: {%s, %s}}", sides[0], sides[1], gzipped)
			said := r.Run("run", "job.yaml", "--state", t.TempDir()).Expect(1).Stderr
			if strings.Count(said, sentence) != 1 || strings.Contains(said, "trying again") || strings.Contains(said, "left behind") {
				t.Errorf("%s\n%s", sides, said)
			}
		}
	}
}
