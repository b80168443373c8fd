package event

// AppendUnescaped decodes the inside of a string that [Event.AppendJSON] wrote.
func AppendUnescaped(dst, text []byte) []byte { return appendUnescaped(dst, text) }
