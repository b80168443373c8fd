// Command xml-go reads XML, and makes an event of each element with a given name.
// It streams, so a document may be of any size.
//
//	preprocessors: [auto, {wasm: {module: xml-go.wasm, config: {element: order}}}]
//
// An attribute becomes "@name", a child becomes a field, and children with one name
// become a list. An element with neither is its text, which is otherwise in "#text".
package main

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/bucketline/bucketline/sdk/guest"
)

var config struct {
	Element string `json:"element"`
}

func init() {
	guest.Config(&config)
	guest.Stream(convert)
}

func main() {}

func convert(in io.Reader, out io.Writer) error {
	if config.Element == "" {
		return errors.New("name the events' element, as in config: {element: order}")
	}
	decoder, encoder := xml.NewDecoder(in), json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for isXML := false; ; {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && isXML:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the object holds no XML element")
		case err != nil:
			return err
		}
		start, starts := token.(xml.StartElement)
		isXML = isXML || starts
		if !starts || start.Name.Local != config.Element {
			continue
		}
		var event element
		if err := decoder.DecodeElement(&event, &start); err != nil {
			return err
		}
		if err := encoder.Encode(event.fields()); err != nil {
			return err
		}
	}
}

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
	Text       string     `xml:",chardata"`
}

func (e element) fields() map[string]any {
	named := map[string][]any{}
	for _, attribute := range e.Attributes {
		name := "@" + attribute.Name.Local
		named[name] = append(named[name], attribute.Value)
	}
	for _, child := range e.Children {
		var value any = child.Text
		if len(child.Attributes)+len(child.Children) > 0 {
			value = child.fields()
		}
		named[child.XMLName.Local] = append(named[child.XMLName.Local], value)
	}
	if text := strings.TrimSpace(e.Text); text != "" {
		named["#text"] = []any{text}
	}
	fields := map[string]any{}
	for name, values := range named {
		if fields[name] = values; len(values) == 1 {
			fields[name] = values[0]
		}
	}
	return fields
}
