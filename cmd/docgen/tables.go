package main

import (
	"encoding/json"
	"fmt"

	"github.com/bucketline/bucketline/host/action"
	"github.com/bucketline/bucketline/host/batch"
	"github.com/bucketline/bucketline/host/decode"
	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/host/plan"
	"github.com/bucketline/bucketline/host/trigger"
	"github.com/bucketline/bucketline/host/worker"
	"github.com/bucketline/bucketline/plugins/file"
	"github.com/bucketline/bucketline/plugins/http"
	"github.com/bucketline/bucketline/plugins/nats"
	"github.com/bucketline/bucketline/plugins/s3"
	"github.com/bucketline/bucketline/plugins/splunk"
	"github.com/bucketline/bucketline/sdk"
	"github.com/bucketline/bucketline/sdk/option"
)

// schemas returns the options of each table, by the table's name.
func schemas() map[string][]byte {
	all := map[string][]byte{
		"job":     option.Schema[job.Options](),
		"plan":    option.Schema[plan.Options](),
		"when":    option.Schema[trigger.Options](),
		"trigger": option.Schema[trigger.Request](),
		"read":    option.Schema[worker.InputOptions](),
		"decode":  option.Schema[decode.Options](),
		"action":  option.Schema[action.Options](),
		"batch":   option.Schema[batch.Options](),
		"write":   option.Schema[worker.OutputOptions](),
	}
	for _, plugin := range []sdk.Plugin{s3.Plugin(), file.Plugin(), nats.Plugin(), http.Plugin(), splunk.Plugin()} {
		d := plugin.Describe()
		if d.Source != nil {
			all["input."+d.Name] = d.Source.Schema
		}
		if d.Sink != nil {
			all["output."+d.Name] = d.Sink.Schema
		}
	}
	return all
}

// tables returns each table as Markdown. A choice, such as "action", gives one for
// each of its members: "action.filter".
func tables() (map[string]string, error) {
	all := map[string]string{}
	for name, text := range schemas() {
		var s schema
		if err := json.Unmarshal(text, &s); err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", name, err)
		}
		if !s.isChoice() {
			all[name] = table(s)
			continue
		}
		for _, member := range s.options() {
			all[name+"."+member.Key] = table(member.Value)
		}
	}
	return all, nil
}
