package action

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/host/event/csvrow"
	"github.com/bucketline/bucketline/sdk/option"
)

// CSV parses one row of delimited text.
type CSV struct {
	Fields    option.List[string] `json:"fields" required:"true" doc:"The columns' names, in order. Further columns are kept under their numbers, as _30."`
	Delimiter csvrow.Delimiter    `json:"delimiter" default:"," doc:"The character between columns. With a space, text in square brackets is one column, as in access logs."`
	NullValue *string             `json:"null-value" doc:"The text that stands for null, such as -."`
	Consuming
	Common
}

func (c *CSV) compile() (action, error) {
	if len(c.Fields) == 0 {
		return nil, option.Errorf("fields", "name at least one column")
	}
	labels := make([][]byte, len(c.Fields))
	for i, name := range c.Fields {
		if slices.Contains(c.Fields[:i], name) {
			return nil, option.Errorf("fields."+strconv.Itoa(i), "two columns are named %q", name)
		}
		labels[i] = appendName(nil, []byte(name))
	}
	return c.parser(c.Remove, func(row []byte, w *workspace) ([]byte, error) { return c.toJSON(row, labels, w) })
}

func (c *CSV) toJSON(row []byte, labels [][]byte, w *workspace) ([]byte, error) {
	w.splitter.Delimiter, w.splitter.Brackets = c.Delimiter, c.Delimiter == ' '
	columns, err := w.splitter.Split(bytes.TrimRight(row, "\r\n"))
	if err != nil {
		return nil, err
	}
	out := object(w.json[:0])
	for i, column := range columns {
		if i < len(labels) {
			out = out.member(labels[i])
		} else {
			out = append(strconv.AppendInt(append(out.next(), `"_`...), int64(i+1), 10), `":`...)
		}
		// Access logs quote their "-" in some columns, so quotes make no difference.
		if c.NullValue != nil && string(column.Text) == *c.NullValue {
			out = append(out, "null"...)
		} else {
			out = event.AppendString(out, column.Text)
		}
	}
	w.json = out.close()
	return w.json, nil
}
