package testenv

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Alone runs the body of a top-level test in a process of its own, for one that
// needs the process's state fresh, or whose failure would end the process.
func Alone(t *testing.T, test func()) {
	t.Helper()
	const variable = "MAGPIE_TEST_ALONE"
	if os.Getenv(variable) == t.Name() {
		test()
		return
	}
	if testing.Short() {
		t.Skip("starts a process, which an emulated test cannot")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout="+(2*Patience).String())
	cmd.Env = append(os.Environ(), variable+"="+t.Name(), "GORACE=atexit_sleep_ms=0")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%.8000s", out)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
}

// GoTool returns the output of one of the go command's tools. It uses go run
// because go tool ignores build flags in GOFLAGS, and would then compile the
// standard library afresh.
func GoTool(t *testing.T, tool string, args ...string) string {
	t.Helper()
	path, err := exec.LookPath("go")
	if err != nil || testing.Short() {
		t.Skip("needs the go command, and time for it to build the tool")
	}
	out, err := exec.Command(path, append([]string{"run", "cmd/" + tool}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}
