package print

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/bucketline/bucketline/sdk"
)

func TestBodiesComeWholeOrNotAtAll(t *testing.T) {
	var out bytes.Buffer
	p := &printer{out: &out}
	var writers sync.WaitGroup
	const letters, length = "abcdefgh", 50_000
	for _, letter := range letters {
		writers.Go(func() {
			body := strings.NewReader(strings.Repeat(string(letter), length) + "\n")
			if err := p.Write(t.Context(), sdk.Target{}, iotest.OneByteReader(body)); err != nil {
				t.Error(err)
			}
			cut := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
			if err := p.Write(t.Context(), sdk.Target{}, cut); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("a cut body gave %v", err)
			}
		})
	}
	writers.Wait()
	if out.Len() != len(letters)*(length+1) {
		t.Fatalf("printed %d bytes", out.Len())
	}
	for line := range strings.Lines(out.String()) {
		if strings.Count(line, line[:1]) != length {
			t.Fatalf("the line of %q is mixed with another", line[:1])
		}
	}
}

func TestALargeBodyIsPrintedAsItComes(t *testing.T) {
	var out bytes.Buffer
	cut := io.MultiReader(bytes.NewReader(make([]byte, maxHeld+5)), iotest.ErrReader(io.ErrUnexpectedEOF))
	if err := (&printer{out: &out}).Write(t.Context(), sdk.Target{}, cut); !errors.Is(err, io.ErrUnexpectedEOF) || out.Len() != maxHeld+5 {
		t.Errorf("printed %d bytes, and got %v", out.Len(), err)
	}
}

func TestAClosedOutputStopsTheRun(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if err := (&printer{out: writer}).Write(t.Context(), sdk.Target{}, strings.NewReader("x")); !errors.Is(err, sdk.ErrConfig) {
		t.Errorf("got %v", err)
	}
}
