package sdk

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
)

func FuzzTheCodecAgreesWithProtobuf(f *testing.F) {
	for _, m := range []*pluginv1.WriteRequest{
		{}, {Last: true}, {Data: []byte("x")}, {Data: bytes.Repeat([]byte("ab"), 100)},
		{Data: []byte("x"), Last: true}, {Target: &pluginv1.Target{Key: "k"}, Data: []byte("x")},
	} {
		wire, _ := proto.Marshal(m)
		f.Add(wire, uint8(0))
		f.Add(wire[:len(wire)/2], uint8(1))
		f.Add(append(wire, wire...), uint8(2))
	}
	codec := encoding.GetCodecV2("proto")
	f.Fuzz(func(t *testing.T, wire []byte, cut uint8) {
		var pieces mem.BufferSlice
		for piece := range slices.Chunk(wire, int(cut)+1) {
			pieces = append(pieces, mem.SliceBuffer(piece))
		}
		want, got := new(pluginv1.WriteRequest), &pluginv1.WriteRequest{Last: true}
		frame := &incoming{message: got}
		wantErr, err := proto.Unmarshal(wire, want), codec.Unmarshal(pieces, frame)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v, want %v", err, wantErr)
		} else if err != nil {
			return
		}

		data, _ := io.ReadAll(&frame.data)
		got.Data = nil
		sent, err := codec.Marshal(outgoing{got, mem.SliceBuffer(data)})
		again := new(pluginv1.WriteRequest)
		if err != nil || proto.Unmarshal(sent.Materialize(), again) != nil || !proto.Equal(again, want) {
			t.Errorf("%v came back as %v (%v)", want, again, err)
		}
	})
}
