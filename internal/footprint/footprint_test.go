// Package footprint_test checks what adding magpie does to a user's module.
package footprint_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// oldest holds all that the root module may require. Go raises a user's own
// requirements to these, even those that only our tests import.
var oldest = map[string]string{
	"github.com/google/pprof": "v0.0.0-20210407192527-94a9f03dee38",
	"golang.org/x/sys":        "v0.1.0",

	"github.com/anishathalye/porcupine": "v0.1.4",
	"github.com/stretchr/testify":       "v1.8.0",
	"go.uber.org/goleak":                "v1.3.0",
	"pgregory.net/rapid":                "v1.1.0",

	// These are testify's.
	"github.com/davecgh/go-spew":    "v1.1.1",
	"github.com/kr/text":            "v0.1.0",
	"github.com/pmezard/go-difflib": "v1.0.0",
	"gopkg.in/yaml.v3":              "v3.0.1",
}

// goCommand returns the output of the go command, run at the module's root.
func goCommand(t *testing.T, args ...string) []byte {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = "../..", t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	return out
}

func TestTheModuleRequiresOnlyOldVersionsOfAFewOthers(t *testing.T) {
	var mod struct {
		Require []struct{ Path, Version string }
	}
	require.NoError(t, json.Unmarshal(goCommand(t, "mod", "edit", "-json"), &mod))
	require.NotEmpty(t, mod.Require)
	for _, r := range mod.Require {
		assert.Equal(t, oldest[r.Path], r.Version, "%s: give whatever needs this a module of its own", r.Path)
	}
}

// The file go.sum names every module in the graph, and needs no network to read.
func TestNoRequirementBringsInMoreOfGosOwnModules(t *testing.T) {
	sums, err := os.ReadFile("../../go.sum")
	require.NoError(t, err)
	require.Contains(t, string(sums), "golang.org/x/sys ")
	for line := range strings.Lines(string(sums)) {
		if rest, ok := strings.CutPrefix(line, "golang.org/x/"); ok {
			assert.Equal(t, "sys", strings.Fields(rest)[0], line)
		}
	}
}

func TestTheLibraryLinksOnlySysAndPprof(t *testing.T) {
	out := goCommand(t, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}",
		"./deque", "./scheduler", "./forkjoin/...")
	modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(out))))
	assert.Subset(t, []string{"github.com/google/pprof", "golang.org/x/sys"}, modules)
	assert.NotEmpty(t, modules)
}
