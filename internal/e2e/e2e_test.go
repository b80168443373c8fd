package e2e_test

import (
	"strings"
	"testing"

	"github.com/bucketline/bucketline/internal/e2e"
	"github.com/bucketline/bucketline/internal/testbed"
)

func TestCheckDeliveredFindsEachFault(t *testing.T) {
	text, ids := e2e.Events("a", 100)
	packed := e2e.Gzip(text)
	other, _ := e2e.Events("b", 1)
	for want, files := range map[string]map[string][]byte{
		"100 lost":                {"elsewhere": text},
		"100 repeated":            {"out/1": text, "out/2": packed},
		"1 unexpected":            {"out/1": text, "out/2": other},
		"out/gzip is not whole":   {"out/gzip": packed[:len(packed)-1]},
		"out/text is not whole":   {"out/text": text[:len(text)-1]},
		"out/table is not whole":  {"out/table": []byte("PAR1 and no footer")},
		"1 still staged":          {"out/1": text, ".bucketline-1.staged": nil},
		"without the text field ": {"out/1": []byte("{}\n")},
	} {
		folder := e2e.NewFolder(t)
		for key, data := range files {
			folder.Put(key, data)
		}
		if err := e2e.CheckDelivered(folder, "out/", ids); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRunsAJobOnAClusterThatLosesANode(t *testing.T) {
	home, store, cluster := e2e.NewHome(t), e2e.NewStore(t, testbed.S3(t)), testbed.StartNATS(t, 3)
	home.Env = []string{"BUCKETLINE_NATS=" + cluster.URL}
	job := home.Job("name: copy\ninput: {s3: {%s, object-names: [in/]}}\noutput: {s3: {%[1]s, object-name: {name: out}, preprocessors: [parquet]}}", store.Options())
	ids := store.Fill("in/a", 3, 100)
	home.Run("run", job).Expect(0)

	cluster.Nodes[0].Kill()
	ids = append(ids, store.Fill("in/b", 2, 100)...)
	if s := home.Run("run", job, "--json").Expect(0).Summary(); s.Objects.Read != 2 {
		t.Errorf("the second run read %d objects, want 2", s.Objects.Read)
	}
	e2e.ExpectDelivered(t, store, "out/", ids)
}
