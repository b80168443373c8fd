package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"github.com/bucketline/bucketline/internal/testbed"
	"github.com/bucketline/bucketline/sdk/option"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	goleak.VerifyTestMain(m)
}

var maskPath = sync.OnceValues(func() (string, error) { return testbed.Example("mask-go", "") })

func loadMask(t *testing.T, timeout time.Duration) *Module {
	t.Helper()
	path, err := maskPath()
	if err != nil {
		t.Fatal(err)
	}
	m, err := Load(Options{Module: option.File(path), Memory: 64 << 20, Timeout: option.Duration(timeout), MaxExpansion: 100}, Input)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func expectMasks(t *testing.T, m *Module, id int) {
	t.Helper()
	var answer bytes.Buffer
	err := m.Call(t.Context(), "test", fmt.Appendf(nil, "%d a@b.c\n", id), &answer)
	if err != nil || answer.String() != fmt.Sprintf("%d ***\n", id) {
		t.Errorf("call %d gave %q, %v", id, &answer, err)
	}
}

// held counts this process's children and open files.
func held(t *testing.T) (children, files int) {
	descriptors, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Skip("they are counted in /proc")
	}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		children += len(bytes.Fields(text))
	}
	return children, len(descriptors)
}

func TestNothingOutlivesItsUse(t *testing.T) {
	loadMask(t, time.Minute).Close()
	_, before := held(t)
	text := strings.Repeat("some text\n", 100_000)
	for range 3 {
		m := loadMask(t, time.Minute)
		var calls sync.WaitGroup
		for id := range 20 {
			calls.Go(func() { expectMasks(t, m, id) })
		}
		calls.Wait()

		abandoned := m.Open(t.Context(), "test", strings.NewReader(text))
		if _, err := abandoned.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		abandoned.Close()

		ctx, cancel := context.WithCancel(t.Context())
		cancelled := m.Open(ctx, "test", endless{cancel})
		if _, err := io.Copy(io.Discard, cancelled); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled stream gave %v", err)
		}
		cancelled.Close()

		cut := m.Open(t.Context(), "test", io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if _, err := io.Copy(io.Discard, cut); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a source that was cut gave %v", err)
		}
		cut.Close()

		expectMasks(t, m, 0)
		m.Close()
	}
	if children, files := held(t); children > 0 || files != before {
		t.Errorf("%d children and %d more files are left", children, files-before)
	}
}

// endless gives lines for ever, and says that it was read.
type endless struct{ read func() }

func (e endless) Read(p []byte) (int, error) {
	e.read()
	return copy(p, "a line\n"), nil
}

func TestAnIdleModuleHoldsNoProcess(t *testing.T) {
	m := loadMask(t, time.Minute)
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if children, _ := held(t); children == 0 {
			break
		} else if time.Since(start) > time.Minute {
			t.Fatal("the idle process is still there")
		}
	}
	expectMasks(t, m, 1)
}

func TestAProcessKilledWhileIdleIsReplaced(t *testing.T) {
	m := loadMask(t, time.Minute)
	for id := range 5 {
		expectMasks(t, m, id)
		p := m.idle.take()
		p.kill()
		m.idle.put(p)
	}
}

// slow waits before it ends.
type slow time.Duration

func (s slow) Read([]byte) (int, error) {
	time.Sleep(time.Duration(s))
	return 0, io.EOF
}

func TestWaitingForTheSourceIsNotTheModulesTime(t *testing.T) {
	const timeout = 2 * time.Second
	text := strings.Repeat("some text\n", chunkSize/8)
	stream := loadMask(t, timeout).Open(t.Context(), "test", io.MultiReader(strings.NewReader(text), slow(timeout*3/2)))
	defer stream.Close()
	if got, err := io.ReadAll(stream); err != nil || string(got) != text {
		t.Errorf("got %d of %d bytes, %v", len(got), len(text), err)
	}
}
