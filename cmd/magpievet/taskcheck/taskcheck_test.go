package taskcheck_test

import (
	"os/exec"
	"testing"

	"github.com/magpie/magpie/cmd/magpievet/taskcheck"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis/analysistest"
)

// cases returns the directory of the cases, once it has fetched the modules that
// the library needs, which analysistest does not.
func cases(t *testing.T) string {
	out, err := exec.Command("go", "list", "-C", "testdata", "-deps", "./...").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return analysistest.TestData()
}

func TestMistakesAreReportedOnTheirLines(t *testing.T) {
	analysistest.Run(t, cases(t), taskcheck.Analyzer, "./outer", "./kept", "./fine", "./lib", "./pull", "./unlocked", "./lock", "./netns")
}

func TestFixesUseTheFunctionsOwnTask(t *testing.T) {
	analysistest.RunWithSuggestedFixes(t, cases(t), taskcheck.Analyzer, "./fixed")
}
