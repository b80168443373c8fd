package sdk

import (
	"errors"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/bucketline/bucketline/proto/bucketline/plugin/v1"
)

var classCodes = map[Class]codes.Code{
	ErrConfig:      codes.InvalidArgument,
	ErrCredentials: codes.Unauthenticated,
	ErrData:        codes.DataLoss,
	ErrGone:        codes.NotFound,
	ErrDenied:      codes.PermissionDenied,
	ErrExists:      codes.AlreadyExists,
	ErrUnsupported: codes.Unimplemented,
}

func errorToWire(err error) error {
	if err == nil {
		return nil
	}
	code := codes.Unavailable
	if class, _ := errors.AsType[Class](err); classCodes[class] != codes.OK {
		code = classCodes[class]
	}
	return status.Error(code, err.Error())
}

func errorFromWire(err error) error {
	wire, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	for class, code := range classCodes {
		if code == wire.Code() {
			return class.Errorf("%s", wire.Message())
		}
	}
	return errors.New(wire.Message())
}

func (o Object) toWire() *pluginv1.Object {
	wire := &pluginv1.Object{
		Key: o.Key, Size: o.Size, Etag: o.ETag, Version: o.Version, Folder: o.Folder,
		ContentType: o.ContentType, Metadata: o.Metadata, Tags: o.Tags,
	}
	if !o.Modified.IsZero() {
		wire.ModifiedUnixNano = o.Modified.UnixNano()
	}
	return wire
}

func objectFromWire(wire *pluginv1.Object) Object {
	o := Object{
		Key: wire.GetKey(), Size: wire.GetSize(), ETag: wire.GetEtag(), Version: wire.GetVersion(), Folder: wire.GetFolder(),
		ContentType: wire.GetContentType(), Metadata: wire.GetMetadata(), Tags: wire.GetTags(),
	}
	if nanos := wire.GetModifiedUnixNano(); nanos != 0 {
		o.Modified = time.Unix(0, nanos).UTC()
	}
	return o
}

func (t Target) toWire() *pluginv1.Target {
	return &pluginv1.Target{
		Key: t.Key, WriteId: t.WriteID, Unique: t.Unique, Overwrite: t.Overwrite, SizeLimit: t.SizeLimit,
		ContentType: t.ContentType, ContentEncoding: t.ContentEncoding, Metadata: t.Metadata, Values: t.Values,
	}
}

func targetFromWire(wire *pluginv1.Target) Target {
	return Target{
		Key: wire.GetKey(), WriteID: wire.GetWriteId(), Unique: wire.GetUnique(), Overwrite: wire.GetOverwrite(),
		SizeLimit: wire.GetSizeLimit(), ContentType: wire.GetContentType(), ContentEncoding: wire.GetContentEncoding(),
		Metadata: wire.GetMetadata(), Values: wire.GetValues(),
	}
}

func (l Location) toWire() *pluginv1.Location {
	return &pluginv1.Location{Url: l.URL, Server: l.Server, Name: l.Name, Exact: l.Exact, Version: l.Version, MaxSegment: int32(l.MaxSegment)}
}

func locationFromWire(wire *pluginv1.Location) Location {
	return Location{
		URL: wire.GetUrl(), Server: wire.GetServer(), Name: wire.GetName(), Exact: wire.GetExact(), Version: wire.GetVersion(),
		MaxSegment: int(wire.GetMaxSegment()),
	}
}
