// Command judge is a kept module that does with each event as its "do" field says.
package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/sdk/guest"
)

var (
	seen   int
	leaked [][]byte
)

func init() { guest.Events(judge) }

func judge(text []byte) ([]byte, error) {
	var event struct{ ID, Do string }
	if err := json.Unmarshal(text, &event); err != nil {
		return nil, err
	}
	seen++
	switch event.Do {
	case "drop":
		return nil, nil
	case "reject":
		return nil, errors.New("not\nwanted")
	case "panic":
		panic("too much")
	case "split":
		return fmt.Appendf(text, "\n{\"id\":%q}", event.ID+"+"), nil
	case "half":
		return append(text, `{"id":`...), nil
	case "array":
		return []byte("[1]"), nil
	case "count":
		return fmt.Appendf(nil, `{"seen":%d}`, seen), nil
	case "leak":
		leaked = append(leaked, make([]byte, 2<<20))
	}
	return text, nil
}

func main() {}
