package deploy

import (
	"slices"
	"time"

	"github.com/bucketline/bucketline/host/bus"
)

// A Deployment is which revisions a job has, and which of them runs.
type Deployment struct {
	Name string `json:"name"`
	// Revisions are the latest, oldest first.
	Revisions []Entry `json:"revisions,omitempty"`
	// Live and Staged are numbers of revisions, or 0.
	Live   int `json:"live,omitempty"`
	Staged int `json:"staged,omitempty"`
	// Earlier holds the revisions that were live before, the latest last.
	Earlier []int `json:"earlier,omitempty"`
	Paused  bool  `json:"paused,omitempty"`
	// Refused says why the latest put is not live.
	Refused string `json:"refused,omitempty"`

	// Wanted is the revision that a put on its way stands for, since several can have one text.
	Wanted int `json:"wanted,omitempty"`
	// Adopted and RefusedAt are revisions of the job's key in jobsBucket.
	Adopted   uint64 `json:"adopted,omitempty"`
	RefusedAt uint64 `json:"refused-at,omitempty"`
	// Removed is that of the key's latest deletion. Leftovers says that no worker has wound up after it.
	Removed   uint64 `json:"removed,omitempty"`
	Leftovers bool   `json:"leftovers,omitempty"`
}

// An Entry is a revision as a list shows it.
type Entry struct {
	Number int       `json:"number"`
	At     time.Time `json:"at"`
	Digest string    `json:"digest"`
	// TextDigest is that of the text alone.
	TextDigest string `json:"text-digest"`
}

// Entry finds a revision by its number.
func (d Deployment) Entry(number int) (Entry, bool) {
	i := slices.IndexFunc(d.Revisions, func(e Entry) bool { return e.Number == number })
	if i < 0 {
		return Entry{}, false
	}
	return d.Revisions[i], true
}

// Exists is false for a job that was removed or never deployed.
func (d Deployment) Exists() bool { return len(d.Revisions) > 0 || d.Refused != "" }

// add gives a stored revision a number, unless it has one.
func (d *Deployment) add(sum string, text []byte) int {
	if i := slices.IndexFunc(d.Revisions, func(e Entry) bool { return e.Digest == sum }); i >= 0 {
		return d.Revisions[i].Number
	}
	number := 1
	if len(d.Revisions) > 0 {
		number += d.Revisions[len(d.Revisions)-1].Number
	}
	d.Revisions = append(d.Revisions, Entry{Number: number, At: time.Now().UTC(), Digest: sum, TextDigest: digest(text)})
	return number
}

// goLive adopts a put. Going back to the revision before is a rollback, which forgets the step.
func (d *Deployment) goLive(number int, put uint64) error {
	if put <= d.Adopted {
		return bus.Unchanged
	}
	if last := len(d.Earlier) - 1; last >= 0 && d.Earlier[last] == number {
		d.Earlier = d.Earlier[:last]
	} else if d.Live != 0 && d.Live != number {
		d.Earlier = append(d.Earlier[max(0, len(d.Earlier)-keptRevisions):], d.Live)
	}
	d.Live, d.Wanted, d.Adopted = number, 0, put
	if d.Staged == number {
		d.Staged = 0
	}
	if d.RefusedAt <= put {
		d.Refused = ""
	}
	return nil
}

// Previous is the revision that a rollback goes to, or 0.
func (d Deployment) Previous() int {
	for _, number := range slices.Backward(d.Earlier) {
		if _, kept := d.Entry(number); kept && number != d.Live {
			return number
		}
	}
	return 0
}
