package job_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/bucketline/bucketline/host/job"
	"github.com/bucketline/bucketline/plugins/s3"
)

func TestJobsInTheManualLoad(t *testing.T) {
	page, err := os.ReadFile("../../docs/jobs.md")
	if err != nil {
		t.Fatal(err)
	}
	described := s3.Plugin().Describe()
	bundled := catalog{"s3": {string(described.Source.Schema), string(described.Sink.Schema)}, "print": plugins["print"]}
	blocks := regexp.MustCompile("(?s)```yaml\n(name:.*?)```").FindAllSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no jobs")
	}
	for _, block := range blocks {
		if _, err := job.Load(t.Context(), job.Source{Name: "jobs.md", Text: block[1]}, bundled, job.Secrets{Elsewhere: true}); err != nil {
			t.Errorf("%s\n%v", block[1], err)
		}
	}
}
