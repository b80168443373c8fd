package sdk

import (
	"encoding/binary"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// gRPC takes a codec and a pool only during initialisation.
func init() {
	encoding.RegisterCodecV2(codec{encoding.GetCodecV2(grpcproto.Name)})
	// Its own pool has no buffer between 32 KiB and 1 MiB, and clears the whole of each.
	experimental.SetDefaultBufferPool(mem.NewTieredBufferPool(256, 4<<10, 16<<10, 64<<10, 256<<10, 1<<20))
}

// A codec is protobuf's, but leaves the data of Read and Write in the buffers that it is
// in, which saves three copies of each byte. The other end sees ordinary messages.
type codec struct{ encoding.CodecV2 }

// A dataMessage is a message with a chunk of a body in its field "data".
type dataMessage interface {
	proto.Message
	GetData() []byte
}

func dataField(m dataMessage) protowire.Number {
	return m.ProtoReflect().Descriptor().Fields().ByName("data").Number()
}

// An outgoing is a message to send, with its data beside it.
type outgoing struct {
	message dataMessage
	data    mem.Buffer
}

// An incoming receives one message after another, each with its data beside it.
type incoming struct {
	message dataMessage
	data    mem.Reader
}

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	frame, ok := v.(outgoing)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	head, err := proto.Marshal(frame.message)
	head = protowire.AppendTag(head, dataField(frame.message), protowire.BytesType)
	head = protowire.AppendVarint(head, uint64(frame.data.Len()))
	return mem.BufferSlice{mem.SliceBuffer(head), frame.data}, err
}

func (c codec) Unmarshal(wire mem.BufferSlice, v any) error {
	frame, ok := v.(*incoming)
	if !ok {
		return c.CodecV2.Unmarshal(wire, v)
	}
	if start, alone := soleField(wire, dataField(frame.message)); alone {
		proto.Reset(frame.message)
		frame.data.Reset(wire)
		_, err := frame.data.Discard(start)
		return err
	}
	if err := c.CodecV2.Unmarshal(wire, frame.message); err != nil {
		return err
	}
	frame.data.Reset(mem.BufferSlice{mem.SliceBuffer(frame.message.GetData())})
	return nil
}

// soleField reports whether a message is nothing but one field of bytes, and where these start.
func soleField(wire mem.BufferSlice, field protowire.Number) (start int, alone bool) {
	head := make([]byte, 2*binary.MaxVarintLen64)
	head = head[:wire.CopyTo(head)]
	number, kind, tagSize := protowire.ConsumeTag(head)
	if number != field || kind != protowire.BytesType {
		return 0, false
	}
	length, lengthSize := protowire.ConsumeVarint(head[tagSize:])
	start = tagSize + lengthSize
	return start, lengthSize > 0 && length == uint64(wire.Len()-start)
}
