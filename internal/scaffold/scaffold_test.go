package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

func TestModuleRequiresTheVersionThatWasBuilt(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	for built, want := range map[string]string{
		"v0.0.0-20270104110000-0123456789ab+dirty": "v0.0.0-20270104110000-0123456789ab",
		"(devel)": "v0.0.0",
	} {
		project := Plugin{Dir: t.TempDir()}
		if err := project.makeModule(t.Context(), debug.Module{Version: built}); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(filepath.Join(project.Dir, "go.mod"))
		for _, line := range []string{fmt.Sprintf("require %s %s\n", ourModule, want), fmt.Sprintf("replace %s => %q\n", ourModule, root)} {
			if !strings.Contains(string(text), line) {
				t.Errorf("no %q in\n%s", line, text)
			}
		}
	}
}

func TestPublishedVersionNeedsNoCheckout(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	project := Plugin{Dir: t.TempDir()}
	_ = project.makeModule(t.Context(), debug.Module{Version: "v1.2.3", Sum: "h1:x"}) // there is no such version to fetch
	if text, _ := os.ReadFile(filepath.Join(project.Dir, "go.mod")); strings.Contains(string(text), "replace") || len(text) == 0 {
		t.Errorf("go.mod is %q", text)
	}
}

func TestFailureLeavesNoFolder(t *testing.T) {
	project := Plugin{Dir: filepath.Join(t.TempDir(), "new"), Name: "new", Checkout: t.TempDir()}
	if err := project.Write(t.Context()); err == nil || !strings.Contains(err.Error(), "no checkout of Bucketline") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(project.Dir); err == nil {
		t.Error("the folder is still there")
	}
}
