package wasm

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"

	"github.com/bucketline/bucketline/sdk/option"
)

// A frameKind starts each message between the host and a child. A length follows.
//
// The host sends the setup and the code, and gets a verdict on compiling and one on
// linking. From then on, input starts a call. The host sends more only when it is
// wanted, so neither side writes to one that is itself stuck writing.
type frameKind byte

const (
	// To the child.
	frameSetup frameKind = iota
	frameCode
	frameInput
	frameLastInput

	// From the child.
	frameWant
	frameOutput
	frameLog
	frameVerdict
)

// chunkSize is how much of a stream one frame carries.
const chunkSize = 256 << 10

// A setup is all that a child knows, apart from the code.
type setup struct {
	Role         Role
	Args         []string
	Config       string
	Memory       option.Size
	MaxExpansion int64
	Cache        string
}

// A verdict ends a call.
type verdict struct {
	// Fault goes after the module's name. It is empty when all went well.
	Fault  string `json:",omitempty"`
	Memory int64
}

// A link is one side's end of the two pipes.
type link struct {
	in  *bufio.Reader
	out *bufio.Writer
}

func newLink(in io.Reader, out io.Writer) link {
	return link{bufio.NewReader(in), bufio.NewWriter(out)}
}

const headerSize = 5

func (l link) send(kind frameKind, payload []byte) error {
	// Flush reports a write that failed.
	_, _ = l.out.Write(binary.LittleEndian.AppendUint32(append(l.out.AvailableBuffer(), byte(kind)), uint32(len(payload))))
	_, _ = l.out.Write(payload)
	return l.out.Flush()
}

func sendJSON[T setup | verdict](l link, kind frameKind, value T) error {
	payload, _ := json.Marshal(value) // Both hold only text and numbers.
	return l.send(kind, payload)
}

// header reads the start of a frame, and leaves its payload to be read.
func (l link) header() (kind frameKind, size int, err error) {
	header, err := l.in.Peek(headerSize)
	if err != nil {
		return 0, 0, err
	}
	kind, size = frameKind(header[0]), int(binary.LittleEndian.Uint32(header[1:]))
	_, err = l.in.Discard(headerSize)
	return kind, size, err
}

// payload reads into buffer's memory, if that is large enough.
func (l link) payload(size int, buffer []byte) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], size)[:size]
	_, err := io.ReadFull(l.in, buffer)
	return buffer, err
}

func (l link) receive(buffer []byte) (frameKind, []byte, error) {
	kind, size, err := l.header()
	if err != nil {
		return 0, nil, err
	}
	buffer, err = l.payload(size, buffer)
	return kind, buffer, err
}

func receiveJSON[T setup | verdict](l link) (value T, err error) {
	_, payload, err := l.receive(nil)
	if err == nil {
		err = json.Unmarshal(payload, &value)
	}
	return value, err
}
