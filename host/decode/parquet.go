package decode

import (
	"cmp"
	"errors"
	"io"

	"github.com/bucketline/bucketline/host/decode/parquet"
	"github.com/bucketline/bucketline/host/event"
)

func (o *object) readParquet(in *input) error {
	return o.withSpool(in, func(file io.ReaderAt, size int64) error {
		err := parquet.Read(o.ctx, file, size, &parquetRows{object: o})
		if err == nil || errors.Is(err, parquet.ErrTemporaryFile) {
			return err
		}
		return cmp.Or(o.out.err, o.ctx.Err(), broken("%v", err))
	})
}

// parquetRows turns a file's rows into records.
type parquetRows struct {
	*object
	count int64
	// row and unwrapper find the events in each row when there is an events-field.
	row       window
	unwrapper jsonReader
}

func (p *parquetRows) Row(json []byte) error {
	p.count++
	if p.eventsPath == nil {
		p.out.add(event.Position{Record: p.count}, json)
		return p.out.err
	}
	p.row = window{out: &p.out, buf: json, ended: true}
	p.unwrapper = jsonReader{window: &p.row, decoder: p.Decoder, parquetRow: p.count}
	p.unwrapper.readAll()
	return p.out.err
}

func (p *parquetRows) Reject(reason string) error {
	p.count++
	p.out.reject(event.Position{Record: p.count}, reason, nil)
	return p.out.err
}
