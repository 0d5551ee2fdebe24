package harness

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
)

// machine describes the hardware and the Go release.
func machine() string {
	model := "CPU"
	// Only Linux has this file. Elsewhere the model goes unnamed.
	info, _ := os.ReadFile("/proc/cpuinfo")
	if m := regexp.MustCompile(`(?m)^model name\s*: (.+)`).FindSubmatch(info); m != nil {
		model = string(m[1])
	}
	return fmt.Sprintf("%d × %s, GOMAXPROCS %d, %s/%s, %s",
		runtime.NumCPU(), model, runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
}
