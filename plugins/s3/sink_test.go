package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk"
)

func stage(t *testing.T, s *sink, target sdk.Target, body string) sdk.Receipt {
	t.Helper()
	receipt, err := s.Stage(t.Context(), target, strings.NewReader(body))
	check(t, err)
	return receipt
}

func TestStagedBodiesAppearWholeWhenPublished(t *testing.T) {
	store, ctx := newStore(t), t.Context()
	for _, size := range []int{0, 1, int(blockSize), minPartSize, 2*minPartSize + 1} {
		body := noise(size)
		target := sdk.Target{Key: fmt.Sprintf("a b+é%%/%d", size), WriteID: "w1", Unique: size%2 == 0}
		receipt := stage(t, newSink(t, store.options), target, string(body))
		if seen := must(store.List(ctx, target.Key)); len(seen) > 0 {
			t.Fatalf("%v is visible while staged", seen)
		}
		successor := newSink(t, store.options)
		check(t, successor.Publish(ctx, target, receipt))
		check(t, successor.Publish(ctx, target, receipt))
		check(t, successor.Discard(ctx, target, receipt))
		check(t, successor.Discard(ctx, target, nil))
		store.expectObject(t, target.Key, body)
	}
	store.expectUploads(t, 0)
}

func TestAnExistingObjectStaysUnlessOverwritten(t *testing.T) {
	store, ctx := newStore(t), t.Context()
	s, target := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1"}
	receipt := stage(t, s, target, "mine")
	// The other writer comes at the last moment, after Publish has looked.
	store.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Operation == "CompleteMultipartUpload" && !step.After && store.Put(ctx, "k", []byte("theirs")) != nil {
			return testbed.Reset()
		}
		return nil
	})
	expect(t, s.Publish(ctx, target, receipt), sdk.ErrExists, "/k already exists")
	store.SetHook(nil)
	expect(t, s.Publish(ctx, target, receipt), sdk.ErrExists)
	check(t, s.Discard(ctx, target, receipt))
	_, err := s.Stage(ctx, target, strings.NewReader("mine"))
	expect(t, err, sdk.ErrExists, "overwrite")
	store.expectObject(t, "k", []byte("theirs"))
	store.expectUploads(t, 0)

	target.Overwrite = true
	check(t, s.Publish(ctx, target, stage(t, s, target, "mine")))
	store.expectObject(t, "k", []byte("mine"))
}

func TestPublishTellsItsOwnObjectFromALostUpload(t *testing.T) {
	store, ctx := newStore(t), t.Context()
	s, target := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1", Unique: true}
	receipt := stage(t, s, target, "body")
	store.breakNext(1, "CompleteMultipartUpload", after, testbed.Reset())
	expect(t, s.Publish(ctx, target, receipt), passing)
	store.breakNext(1, "CompleteMultipartUpload", before, testbed.Refuse(404, "NoSuchUpload"))
	check(t, s.Publish(ctx, target, receipt))

	target = sdk.Target{Key: "lost", WriteID: "w2", Unique: true}
	receipt = stage(t, s, target, "body")
	check(t, s.Discard(ctx, target, receipt))
	expect(t, s.Publish(ctx, target, receipt), sdk.ErrGone, "/lost is gone")
}

func TestPublishCopesWithAStoreWithoutConditionalWrites(t *testing.T) {
	store := newStore(t)
	store.SetHook(func(step testbed.Step) testbed.Fault {
		if step.Request.Header.Get("If-None-Match") != "" {
			return testbed.Refuse(501, "NotImplemented")
		}
		return nil
	})
	s, target := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1"}
	check(t, s.Publish(t.Context(), target, stage(t, s, target, "body")))
	store.expectObject(t, "k", []byte("body"))
}

func TestCredentialsThatMayOnlyWrite(t *testing.T) {
	store, ctx := newStore(t), t.Context()
	deny := func(operations ...string) {
		store.SetHook(func(step testbed.Step) testbed.Fault {
			if slices.Contains(operations, step.Operation) {
				return testbed.Refuse(403, "AccessDenied")
			}
			if step.Operation == "CompleteMultipartUpload" && !step.After && len(must(store.OpenUploads(ctx))) == 0 {
				return testbed.Refuse(404, "NoSuchUpload")
			}
			return nil
		})
	}
	deny("HeadObject", "GetObject", "ListObjectsV2")
	s := newSink(t, store.options)
	literal, unique := sdk.Target{Key: "k", WriteID: "w1"}, sdk.Target{Key: "u", WriteID: "w2", Unique: true}
	check(t, s.Publish(ctx, literal, stage(t, s, literal, "body")))
	receipt := stage(t, s, unique, "body")
	check(t, s.Publish(ctx, unique, receipt))
	expect(t, s.Publish(ctx, unique, receipt), sdk.ErrGone, "cannot tell", "s3:GetObject")

	deny("HeadObject", "GetObject")
	check(t, s.Publish(ctx, unique, receipt))
	_, err := s.Stage(ctx, literal, strings.NewReader("again"))
	expect(t, err, sdk.ErrExists)
}

func TestStageOutlastsPassingFaultsAndLeavesNoOrphan(t *testing.T) {
	store, ctx := newStore(t), t.Context()
	s := newSink(t, store.options)
	faults := map[string]testbed.Fault{"reset": testbed.Reset(), "throttle": testbed.Throttle(), "cut": testbed.CutBody(), "expired": testbed.Refuse(400, "ExpiredToken")}
	for name, fault := range faults {
		for _, operation := range []string{"CreateMultipartUpload", "UploadPart"} {
			for _, when := range []bool{before, after} {
				target := sdk.Target{Key: fmt.Sprint(name, operation, when), WriteID: "w1", Unique: true}
				store.breakNext(1, operation, when, fault)
				check(t, s.Publish(ctx, target, stage(t, s, target, "body")))
				store.expectObject(t, target.Key, []byte("body"))
				store.expectUploads(t, 0)
			}
		}
	}
}

func TestTheSweepAfterALostCreateSparesStagedUploads(t *testing.T) {
	store := newStore(t)
	s, first := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1"}
	receipt := stage(t, s, first, "")
	store.breakNext(2, "CreateMultipartUpload", after, testbed.Reset())
	stage(t, s, sdk.Target{Key: "k", WriteID: "w2"}, "second")
	store.expectUploads(t, 2)
	check(t, s.Publish(t.Context(), first, receipt))
}

func TestAFailedStageLeavesNothing(t *testing.T) {
	store := newStore(t)
	s, target := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1", Unique: true}
	for _, size := range []int{10, minPartSize + 10} {
		_, err := s.Stage(t.Context(), target, io.MultiReader(bytes.NewReader(noise(size)), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("a cut body gave %v", err)
		}
		store.expectUploads(t, 0)
	}
	for _, operation := range []string{"CreateMultipartUpload", "UploadPart"} {
		ctx, cancel := context.WithCancel(t.Context())
		store.SetHook(func(step testbed.Step) testbed.Fault {
			if step.Operation == operation && step.After {
				cancel()
			}
			return nil
		})
		if _, err := s.Stage(ctx, target, bytes.NewReader(noise(minPartSize+1))); !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelling during %s gave %v", operation, err)
		}
		store.expectUploads(t, 0)
	}
	store.breakNext(1, "UploadPart", before, testbed.Refuse(403, "AccessDenied"))
	_, err := s.Stage(t.Context(), target, strings.NewReader("body"))
	expect(t, err, sdk.ErrDenied, "s3:PutObject")
	store.expectUploads(t, 0)

	_, err = s.Stage(t.Context(), sdk.Target{Key: strings.Repeat("é", 513)}, strings.NewReader(""))
	expect(t, err, sdk.ErrData, "1026")
}

func TestDiscardWithoutAReceiptTakesExactlyItsKey(t *testing.T) {
	store := newStore(t)
	s := newSink(t, store.options)
	for _, key := range []string{"a b+c", "a b+c", "a b+c2"} {
		stage(t, s, sdk.Target{Key: key, WriteID: "w1"}, "body")
	}
	check(t, s.Discard(t.Context(), sdk.Target{Key: "a b+c"}, nil))
	if open := must(store.OpenUploads(t.Context())); !slices.Equal(open, []string{"a b+c2"}) {
		t.Fatalf("open uploads are %q", open)
	}
}

func TestAReceiptWithoutPartsStillPublishes(t *testing.T) {
	huge := upload{ID: "id", Count: maxParts, Parts: make([]sentPart, maxParts)}
	if receipt := must(huge.receipt()); len(receipt) > 100 {
		t.Fatalf("the receipt has %d bytes", len(receipt))
	}
	store, body := newStore(t), noise(minPartSize+7)
	s, target := newSink(t, store.options), sdk.Target{Key: "k", WriteID: "w1", Unique: true}
	staged := must(parseReceipt(stage(t, s, target, string(body))))
	staged.Parts = nil
	short := staged
	short.Count++
	expect(t, s.Publish(t.Context(), target, must(short.receipt())), sdk.ErrGone)
	for range 2 {
		check(t, s.Publish(t.Context(), target, must(staged.receipt())))
	}
	store.expectObject(t, "k", body)
}

func TestPartsGrowToFitAnyObject(t *testing.T) {
	const largest = 5_243_000 << 20
	for _, c := range []struct{ limit, body, biggestPart int64 }{
		{100 << 20, 101 << 20, minPartSize},
		{40 << 30, 40 << 30, minPartSize},
		{largest, 50 << 20, minPartSize},
		{largest, 1 << 30, 64 << 20},
		{largest, largest, 600 << 20},
		{largest, largest + largest/2, maxPartSize},
		{0, 4 << 30, minPartSize},
		{0, largest, maxPartSize},
		{1 << 20, largest, maxPartSize},
	} {
		var sent int64
		for done := 0; sent < c.body; done++ {
			size := partSize(c.limit, sent, done)
			if size < minPartSize || size > c.biggestPart || done == maxParts {
				t.Fatalf("%+v: part %d has %d bytes", c, done+1, size)
			}
			sent += size
		}
	}
}

func TestAPartCorruptedOnItsWayIsSentAgain(t *testing.T) {
	store := newStore(t)
	var tries atomic.Int32
	s := newSink(t, store.options, mock(t, store.forward(func(r *http.Request) {
		if r.Method == http.MethodPut && tries.Add(1) == 1 {
			r.Body = io.NopCloser(strings.NewReader("b0dy"))
		}
	})), options{"bucket-name": store.Name})
	target := sdk.Target{Key: "k", WriteID: "w1", Unique: true}
	check(t, s.Publish(t.Context(), target, stage(t, s, target, "body")))
	store.expectObject(t, "k", []byte("body"))
}

func TestOptionsReachTheObject(t *testing.T) {
	store := newStore(t)
	target := sdk.Target{Key: "k", WriteID: "w1", ContentType: "application/gzip", Metadata: map[string]string{"document": "é\n.log"}}
	s := newSink(t, store.options, options{"content-type": "text/csv", "tags": options{"team": "a b+c"}})
	check(t, s.Publish(t.Context(), target, stage(t, s, target, "body")))
	got := must(newSource(t, store.options).Stat(t.Context(), sdk.StatQuery{Key: "k", Tags: true}))
	if got.ContentType != "text/csv" || got.Tags["team"] != "a b+c" || got.Metadata["document"] != "é\n.log" || got.Size != 4 {
		t.Errorf("the object is %+v", got)
	}

	headers := make(chan http.Header, 1)
	s = newSink(t, mock(t, func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		refuse(w, 400, "AccessControlListNotSupported")
	}), options{"storage-class": "standard-ia", "canned-acl": "private", "kms-key-id": "alias/logs", "requester-pays": true})
	_, err := s.Stage(t.Context(), sdk.Target{Key: "k", Unique: true, ContentType: "application/gzip"}, strings.NewReader(""))
	expect(t, err, sdk.ErrConfig, "AccessControlListNotSupported")
	sent := <-headers
	for name, want := range map[string]string{
		"X-Amz-Storage-Class": "STANDARD_IA", "X-Amz-Acl": "private", "X-Amz-Request-Payer": "requester", "Content-Type": "application/gzip",
		"X-Amz-Server-Side-Encryption": "aws:kms", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": "alias/logs",
	} {
		if got := sent.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestDelete(t *testing.T) {
	store, ctx := newStore(t), t.Context()
	s := newSink(t, store.options)
	for _, batches := range []bool{true, false} {
		for _, key := range []string{"a<&>", "b\x01", "b\uFFFD"} {
			check(t, store.Put(ctx, key, []byte("x")))
		}
		store.SetHook(func(step testbed.Step) testbed.Fault {
			switch {
			case step.Operation == "DeleteObjects" && !batches:
				return testbed.Refuse(501, "NotImplemented")
			case step.Operation == "DeleteObjects" && step.Request.Header.Get("Content-Md5") == "":
				return testbed.Refuse(400, "MissingContentMD5")
			}
			return nil
		})
		check(t, s.Delete(ctx, []string{"a<&>", "b\x01", "missing", ""}))
		store.expectObject(t, "b\uFFFD", []byte("x"))
		if left := must(store.List(ctx, "")); len(left) != 1 {
			t.Fatalf("left are %v", left)
		}
	}
}

func TestDeleteReportsTheKeysThatFailed(t *testing.T) {
	for code, class := range map[string]sdk.Class{"AccessDenied": sdk.ErrDenied, "InternalError": passing} {
		s := newSink(t, mock(t, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `<DeleteResult><Error><Key>a</Key><Code>NoSuchKey</Code></Error><Error><Key>b</Key><Code>AccessDenied</Code></Error>
				<Error><Key>c</Key><Code>%s</Code></Error></DeleteResult>`, code)
		}))
		expect(t, s.Delete(t.Context(), []string{"a", "b", "c"}), class, "cannot delete s3://raw/", code, "2 keys")
	}
}
