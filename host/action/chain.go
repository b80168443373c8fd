// Package action runs a job's actions over batches of events.
package action

import (
	"errors"
	"reflect"
	"strconv"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// Options is one action of a job.
type Options struct {
	option.OneOf
	Filter   *Filter   `json:"filter" doc:"Keep the events for which a condition is true."`
	Add      *Add      `json:"add" doc:"Add fields from values, templates or expressions."`
	Remove   *Remove   `json:"remove" doc:"Remove fields."`
	Keep     *Keep     `json:"keep" doc:"Remove all fields but these."`
	Rename   *Rename   `json:"rename" doc:"Give fields new names."`
	JSON     *JSON     `json:"json" doc:"Parse the JSON text in a field."`
	CSV      *CSV      `json:"csv" doc:"Parse the delimited text in a field."`
	KeyValue *KeyValue `json:"key-value" doc:"Parse the key=value text in a field."`
	Extract  *Extract  `json:"extract" doc:"Make fields from the named groups of a regular expression."`
	Convert  *Convert  `json:"convert" doc:"Change the types of fields."`
	Decode   *Decode   `json:"decode" doc:"Undo base64 and compression in a field."`
	Time     *Time     `json:"time" doc:"Read a time and write it in another format."`
	Expand   *Expand   `json:"expand" doc:"Make one event of each element of an array."`
	Flatten  *Flatten  `json:"flatten" doc:"Bring nested fields to the top level."`
	Mask     *Mask     `json:"mask" doc:"Hide values, or parts of them."`
	Enrich   *Enrich   `json:"enrich" doc:"Add fields from the matching row of a lookup file."`
	WASM     *WASM     `json:"wasm" doc:"Pass the events through a WebAssembly module."`
}

// Common holds the options that every action takes.
type Common struct {
	Condition event.Condition `json:"condition" doc:"Act only on events for which this is true. Others pass unchanged."`
	Handling
}

// Handling is Common without the condition, which means something else to a filter.
type Handling struct {
	Description string  `json:"description" doc:"A note for people. It also names the action in reasons for rejection."`
	OnError     OnError `json:"on-error" default:"reject" enum:"reject,keep" doc:"When the action fails, reject the event, or keep it as it was before this action."`
}

// OnError says what becomes of an event that an action cannot take.
type OnError string

// The values of OnError.
const (
	OnErrorReject OnError = "reject"
	OnErrorKeep   OnError = "keep"
)

func (c *Common) common() Common   { return *c }
func (h *Handling) common() Common { return Common{Handling: *h} }

// A definition is the options of one kind of action.
type definition interface {
	common() Common
	compile() (action, error)
}

// An action changes one event. It is immutable; what it needs while it works is
// in the workspace.
type action interface {
	apply(e *event.Event, w *workspace) error
}

// Actions return these, never wrapped, for events that go no further.
var (
	errDropped  = errors.New("the event was dropped")
	errReplaced = errors.New("the event was replaced by others")
)

// chosen is the name and the options of the action that is set.
func (o Options) chosen() (string, definition) {
	for field, value := range reflect.ValueOf(o).Fields() {
		if value.Kind() == reflect.Pointer && !value.IsNil() {
			return field.Tag.Get("json"), value.Interface().(definition)
		}
	}
	return "", nil
}

// A Chain is a job's actions, checked and ready to run. It is immutable.
type Chain struct {
	steps []step
}

type step struct {
	Common
	action action
	// label is how reasons name the step: "action 2 (convert)".
	label string
	// kind is the action's name in a job: "convert".
	kind    string
	watcher Watcher
}

// Compile checks the actions and loads their lookup files. Its errors' paths
// start with the action's index.
func Compile(steps []Options) (*Chain, error) {
	chain := new(Chain)
	var faults []error
	for i, options := range steps {
		name, chosen := options.chosen()
		if chosen == nil {
			faults = append(faults, option.Errorf(strconv.Itoa(i), "no action is named"))
			continue
		}
		action, err := chosen.compile()
		if err == nil {
			err = options.checkAfter(steps[:i])
		}
		faults = append(faults, option.Under(strconv.Itoa(i)+"."+name, err))
		common, kind := chosen.common(), name
		if common.Description != "" {
			name += ": " + common.Description
		}
		chain.steps = append(chain.steps, step{Common: common, action: action, kind: kind, label: "action " + strconv.Itoa(i+1) + " (" + name + ")"})
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return chain, nil
}

// faultAt is an error at one key of a map, which may hold dots of its own.
func faultAt(name, key string, err error) error {
	return &option.Error{Path: []string{name, key}, Message: err.Error()}
}
