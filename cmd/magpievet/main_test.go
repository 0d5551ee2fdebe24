package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunsAloneAndUnderGoVet(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	tool := filepath.Join(t.TempDir(), "magpievet.exe")
	out, err := exec.Command("go", "build", "-o", tool, ".").CombinedOutput()
	require.NoError(t, err, "%s", out)

	for name, command := range map[string][]string{"alone": {tool}, "go vet": {"go", "vet", "-vettool=" + tool}} {
		t.Run(name, func(t *testing.T) {
			check := func(pkg string) (string, error) {
				cmd := exec.Command(command[0], append(command[1:], pkg)...)
				cmd.Dir = "taskcheck/testdata"
				out, err := cmd.CombinedOutput()
				return string(out), err
			}
			out, err := check("./fine")
			assert.NoError(t, err, out)

			out, err = check("./outer")
			assert.Error(t, err)
			// This one takes what was learned of another package.
			assert.Regexp(t, `outer\.go:\d+:\d+: outer \*Task held by s used in a goroutine`, out)
		})
	}
}
