package testbed

import (
	"bufio"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// A Request is a moment in the life of one NATS request.
type Request struct {
	Subject string
	// Payload starts with the headers, if there are any.
	Payload string
	// After is false before the server has seen the request, and true once it has
	// answered but the client has not heard.
	After bool
}

// A NATSProxy stands in front of a NATS server, and holds up or drops requests and replies.
type NATSProxy struct {
	// URL is what to give the client in place of the server's.
	URL  string
	hook atomic.Pointer[func(Request) bool]
}

// NewProxy starts a proxy to the node for the length of a test.
func (n *Node) NewProxy(t testing.TB) *NATSProxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	p := &NATSProxy{URL: "nats://" + listener.Addr().String()}
	p.SetHook(nil)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.carry(client, n.Address)
		}
	}()
	return p
}

// SetHook replaces the hook, which may be nil. The connection waits for it, and is
// dropped, with that request or reply, if it says so.
func (p *NATSProxy) SetHook(hook func(Request) (drop bool)) { p.hook.Store(&hook) }

func (p *NATSProxy) drops(request Request) bool {
	hook := *p.hook.Load()
	return hook != nil && hook(request)
}

func (p *NATSProxy) carry(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var unanswered sync.Map // requests by their reply subject
	go func() {
		defer server.Close()
		relay(server, client, func(words []string, payload string) bool {
			request := Request{Subject: words[0], Payload: payload}
			if len(words) == 2 {
				unanswered.Store(words[1], request)
			}
			return p.drops(request)
		})
	}()
	relay(client, server, func(words []string, _ string) bool {
		stored, isReply := unanswered.LoadAndDelete(words[0])
		request, _ := stored.(Request)
		request.After = true
		return isReply && p.drops(request)
	})
}

// sizeWords is how many numbers end the line that opens each kind of message.
var sizeWords = map[string]int{"PUB": 1, "MSG": 1, "HPUB": 2, "HMSG": 2}

// relay copies the NATS protocol until drop, given a message's subjects and payload, says to stop.
func relay(to io.Writer, from io.Reader, drop func(words []string, payload string) bool) {
	reader := bufio.NewReader(from)
	for {
		text, err := reader.ReadString('\n')
		words := strings.Fields(text)
		if err != nil || len(words) == 0 {
			return
		}
		if sizes := sizeWords[words[0]]; sizes > 0 {
			size, _ := strconv.Atoi(words[len(words)-1])
			payload := make([]byte, size+len("\r\n"))
			if _, err := io.ReadFull(reader, payload); err != nil || drop(words[1:len(words)-sizes], string(payload[:size])) {
				return
			}
			text += string(payload)
		}
		if _, err := io.WriteString(to, text); err != nil {
			return
		}
	}
}
