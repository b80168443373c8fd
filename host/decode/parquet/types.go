package parquet

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// A physicalType is how a column stores its values.
type physicalType struct {
	kind format.Type
	size int // of a value in bytes; zero for booleans and byte arrays
}

func physicalTypeOf(f *field) physicalType {
	t := physicalType{kind: f.Type.V}
	switch {
	case !f.Type.Valid:
		fail(unsupportedf("group %q, which has no fields", f.path()))
	case t.kind == format.Boolean || t.kind == format.ByteArray:
	case t.kind == format.Int32 || t.kind == format.Float:
		t.size = 4
	case t.kind == format.Int64 || t.kind == format.Double:
		t.size = 8
	case t.kind == format.Int96:
		t.size = 12
	case t.kind == format.FixedLenByteArray && f.TypeLength.V > 0:
		t.size = int(f.TypeLength.V)
	default:
		fail(brokenf("column %q has no valid type", f.path()))
	}
	return t
}

func (t physicalType) isInteger() bool { return t.kind == format.Int32 || t.kind == format.Int64 }

func (t physicalType) isBytes() bool {
	return t.kind == format.ByteArray || t.kind == format.FixedLenByteArray
}

func (t physicalType) isFixed(size int) bool { return t.isBytes() && t.size == size }

// annotationOf gives a field's logical type, or the equal of its older converted type, or nil.
func annotationOf(f *field) format.LogicalTypeValue {
	if f.LogicalType.Value != nil || !f.ConvertedType.Valid {
		return f.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch f.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return &format.StringType{}
	case deprecated.Map:
		return &format.MapType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: f.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.Bson:
		return &format.BsonType{}
	default:
		return nil
	}
}

func rendererOf(f *field, t physicalType) renderer {
	render, fits := annotatedRenderer(f, t)
	if !fits {
		fail(brokenf("column %q is stored as %s, which cannot hold its type, %s", f.path(), t.kind, annotationOf(f)))
	}
	return render
}

func annotatedRenderer(f *field, t physicalType) (render renderer, fits bool) {
	switch a := annotationOf(f).(type) {
	case *format.StringType, *format.EnumType:
		return appendText, t.isBytes()
	case *format.JsonType:
		return appendJSON, t.isBytes()
	case *format.BsonType, *format.GeometryType, *format.GeographyType:
		return appendBase64, t.isBytes()
	case *format.UUIDType:
		return appendUUID, t.isFixed(16)
	case *format.Float16Type:
		return appendFloat16, t.isFixed(2)
	case *format.DateType:
		return appendDate, t.kind == format.Int32
	case *format.TimeType:
		return clock{unitOf(f, a.Unit), a.IsAdjustedToUTC}.appendTime, t.isInteger()
	case *format.TimestampType:
		return clock{unitOf(f, a.Unit), a.IsAdjustedToUTC}.appendTimestamp, t.kind == format.Int64
	case *format.DecimalType:
		if a.Scale < 0 || a.Scale > maxDecimalScale {
			fail(unsupportedf("decimal column %q, whose scale is not between 0 and %d", f.path(), maxDecimalScale))
		}
		if t.isInteger() {
			return scale(a.Scale).appendInteger, true
		}
		return scale(a.Scale).appendBigEndian, t.isBytes()
	case *format.IntType:
		if a.IsSigned {
			return appendSigned, t.isInteger()
		}
		return appendUnsigned, t.isInteger()
	}
	if f.ConvertedType.Valid && f.ConvertedType.V == deprecated.Interval && t.isFixed(12) {
		return appendInterval, true
	}
	return plainRenderer(t), true
}

// plainRenderer serves columns with no annotation, or with one newer than this reader.
func plainRenderer(t physicalType) renderer {
	switch t.kind {
	case format.Boolean:
		return appendBoolean
	case format.Int32, format.Int64:
		return appendSigned
	case format.Int96:
		return appendInt96
	case format.Float, format.Double:
		return appendFloat
	default:
		return appendTextOrBase64
	}
}

func unitOf(f *field, unit format.TimeUnit) time.Duration {
	if unit.Value == nil {
		fail(unsupportedf("the time unit of column %q", f.path()))
	}
	return unit.Value.Duration()
}
