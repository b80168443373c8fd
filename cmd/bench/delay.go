package main

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// startDelay relays connections to server until ctx ends, and holds each request
// for the latency. It parses no HTTP, to leave the cores to the contenders: a
// request is whatever a client first sends after the server last spoke.
func startDelay(ctx context.Context, server string, latency time.Duration) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, server, latency)
		}
	}()
	return listener.Addr().String(), nil
}

func relay(client net.Conn, address string, latency time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var requestOpen atomic.Bool
	go func() {
		defer server.Close()
		_, _ = io.Copy(notifier{server, func() {
			if !requestOpen.Swap(true) {
				time.Sleep(latency)
			}
		}}, client)
	}()
	_, _ = io.Copy(notifier{client, func() { requestOpen.Store(false) }}, server)
}

// A notifier calls before ahead of each write.
type notifier struct {
	to     io.Writer
	before func()
}

func (n notifier) Write(p []byte) (int, error) {
	n.before()
	return n.to.Write(p)
}
