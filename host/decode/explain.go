package decode

import "fmt"

// Explaining returns a decoder like d that tells of each stage as it comes to it:
// "gzip", then "JSON".
func (d *Decoder) Explaining(tell func(stage string)) *Decoder {
	return &Decoder{options: d.options, charset: d.charset, eventsPath: d.eventsPath, tell: tell}
}

func (d *Decoder) explain(stage string) {
	if d.tell != nil {
		d.tell(stage)
	}
}

func (d *Decoder) explainPayload(c charset, mode PayloadMode) {
	if !c.isUTF8() {
		d.explain(c.name)
	}
	switch {
	case d.eventsPath != nil:
		d.explain("JSON, events in " + d.options.EventsField.String())
	case d.options.IgnoreLinebreaks:
		d.explain("one event")
	case mode == PayloadJSON:
		d.explain("JSON")
	case mode == PayloadRaw:
		d.explain("lines of text")
	}
}

func (d *Decoder) explainCSV(l layout) {
	stage := fmt.Sprintf("CSV with the delimiter %q", l.delimiter)
	if l.preambleLines > 0 {
		stage += fmt.Sprintf(", from line %d", l.preambleLines+1)
	}
	d.explain(stage)
}
