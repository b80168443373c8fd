package deploy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bucketline/bucketline/host/bus"
	"github.com/bucketline/bucketline/host/job"
)

const (
	// maxText leaves room in one NATS message for the escapes of JSON.
	maxText = 256 << 10
	// keptRevisions is how many of a job's revisions stay, besides the live and the staged one.
	keptRevisions = 50
)

// A Revision is a job's text with all that it needs from around it. It never changes.
type Revision struct {
	Text string            `json:"text"`
	Set  map[string]string `json:"set,omitempty"`
	// Dir is where the job's relative paths start, on every worker.
	Dir string `json:"dir"`
	// Files holds the SHA-256 of each file that travels with the job, by its name there.
	Files map[string]string `json:"files,omitempty"`
	Facts Facts             `json:"facts,omitzero"`
}

// Facts describe a job to those who lack its plugins, and so cannot load it.
type Facts struct {
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Metrics     bool     `json:"metrics"`
	Scheduled   bool     `json:"scheduled"`
	Input       string   `json:"input"`
	Outputs     []string `json:"outputs"`
}

func factsOf(j *job.Job) Facts {
	facts := Facts{Description: j.Description, Tags: j.Tags, Metrics: j.Metrics, Scheduled: j.Input.When.Ticks(), Input: j.Input.Plugin}
	for _, output := range j.Outputs {
		facts.Outputs = append(facts.Outputs, output.Plugin)
	}
	return facts
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

func tooLong(source job.Source) error {
	return fmt.Errorf("%s has %d bytes, and the most that can be deployed is %d KiB", source.Name, len(source.Text), maxText>>10)
}

// store keeps a source and its files under a key that ends in the digest, which it returns.
func (r *Registry) store(ctx context.Context, kind string, source job.Source, checked *job.Job) (string, error) {
	if len(source.Text) > maxText {
		return "", tooLong(source)
	}
	revision := Revision{Text: string(source.Text), Set: source.Set, Dir: source.Dir, Files: map[string]string{}, Facts: factsOf(checked)}
	for _, name := range checked.Files {
		path, err := source.FindFile(name)
		if err != nil && kind == outputKind { // It is one of the job's own.
			continue
		} else if err != nil {
			return "", err
		}
		if revision.Files[name], err = r.upload(ctx, checked.Name, path); err != nil {
			return "", fmt.Errorf("cannot store %s in NATS: %w", name, err)
		}
	}
	text, err := json.Marshal(revision)
	if err != nil {
		return "", err
	}
	sum := digest(text)
	// It is written even if it is there, or a removal that is still under way would delete it.
	return sum, bus.Store(ctx, r.state, kind+"."+checked.Name+"."+sum, revision)
}

const (
	revisionKind = "revision"
	outputKind   = "output"
)

func (r *Registry) load(ctx context.Context, kind, name, sum string) (Revision, error) {
	missing := notFound("job %s has no %s %q", name, kind, sum)
	if _, err := hex.DecodeString(sum); err != nil || sum == "" {
		return Revision{}, missing
	}
	record, err := bus.Load[Revision](ctx, r.state, kind+"."+name+"."+sum)
	if err != nil {
		return Revision{}, err
	} else if record.Revision == 0 {
		return Revision{}, missing
	}
	return record.Value, nil
}

// Revision reads one of a deployment's revisions.
func (r *Registry) Revision(ctx context.Context, d Deployment, number int) (Revision, error) {
	entry, ok := d.Entry(number)
	if !ok {
		return Revision{}, notFound("job %s has no revision %d", d.Name, number)
	}
	return r.load(ctx, revisionKind, d.Name, entry.Digest)
}

// Source gives a revision ready to be loaded.
func (r *Registry) Source(ctx context.Context, d Deployment, number int) (job.Source, error) {
	revision, err := r.Revision(ctx, d, number)
	return r.sourceOf(ctx, d.Name, fmt.Sprintf("%s@%d", d.Name, number), revision), err
}

// sourceOf finds the files that the revision does not carry on this machine.
func (r *Registry) sourceOf(ctx context.Context, name, label string, revision Revision) job.Source {
	source := job.Source{Name: label, Text: []byte(revision.Text), Set: revision.Set, Dir: revision.Dir}
	local := source
	source.File = func(file string) (string, error) {
		if sum, carried := revision.Files[file]; carried {
			return r.download(ctx, name, sum, file)
		}
		return local.FindFile(file)
	}
	return source
}

// Edit gives a new text for a job, with the folder and the files of its latest revision if it has one.
func (r *Registry) Edit(ctx context.Context, name string, text []byte) (source job.Source, err error) {
	var revision Revision
	d, err := r.Deployment(ctx, name)
	if _, isNew := errors.AsType[NotFoundError](err); isNew || err == nil && len(d.Revisions) == 0 {
		revision.Dir, err = source.Abs(".")
	} else if err == nil {
		revision, err = r.Revision(ctx, d, cmp.Or(d.Live, d.Staged, d.Revisions[len(d.Revisions)-1].Number))
	}
	revision.Text, revision.Set = string(text), nil
	return r.sourceOf(ctx, name, name, revision), err
}

// StoreOutput keeps another output for a replay of a job, and returns the name that a trigger gives it by.
func (r *Registry) StoreOutput(ctx context.Context, output job.Source, checked *job.Job) (string, error) {
	return r.store(ctx, outputKind, output, checked)
}

// Output gives what StoreOutput has kept.
func (r *Registry) Output(ctx context.Context, name, output string) (job.Source, error) {
	revision, err := r.load(ctx, outputKind, name, output)
	return r.sourceOf(ctx, name, "the replay's output", revision), err
}
