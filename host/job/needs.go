package job

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bucketline/bucketline/host/event"
	"github.com/bucketline/bucketline/sdk/option"
)

// ofTheRun finds the placeholders that have no fallback, and that some runs cannot fill.
var ofTheRun = regexp.MustCompile(`\$?\$\{(time\|(start|end)_time_\w+|msg\|[^|}]+)\}`)

// A need is a placeholder that is the same for every event of a run.
type need struct {
	path     string
	template event.Template
}

func needsOf(sections ...*node) (needs []need) {
	for _, section := range sections {
		if section == nil {
			continue
		}
		for n := range section.all() {
			if n.key == "description" {
				continue
			}
			for _, placeholder := range ofTheRun.FindAllString(n.text, -1) {
				if template, err := event.ParseTemplate(placeholder); err == nil {
					needs = append(needs, need{strings.Join(n.path(), "."), template})
				}
			}
		}
	}
	return needs
}

// CheckRun fails if the actions or the outputs ask the run for a time or a message
// that it lacks. Such a run would reject every event, and mark its object as delivered.
func (j *Job) CheckRun(run *event.Run) error { return j.checkNeeds(j.needs, run) }

// CheckWindow fails if only a trigger or a replay could give a run the times that it needs.
func (j *Job) CheckWindow() error {
	if j.Input.When.Window != nil {
		return nil
	}
	return j.checkNeeds(slices.DeleteFunc(slices.Clone(j.needs), func(n need) bool { return n.template.Uses().Message }), new(event.Run))
}

func (j *Job) checkNeeds(needs []need, run *event.Run) error {
	for _, need := range needs {
		if _, err := need.template.Append(nil, nil, &event.Vars{Origin: &event.Origin{Run: run}}); err != nil {
			fallback := strings.TrimSuffix(need.template.String(), "}") + "||none}"
			return j.Locate(need.path, option.Errorf("", "%v; to run without it, give a fallback, as in %s", err, fallback))
		}
	}
	return nil
}
