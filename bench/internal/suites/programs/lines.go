package programs

import (
	"embed"
	"strings"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

//go:embed */serial.go */goroutines.go */magpie.go
var sources embed.FS

// lengths has a workload for each program that counts the lines of its versions.
func lengths() (ws []harness.Workload) {
	dirs, _ := sources.ReadDir(".") // the root of an embed.FS is always there
	for _, dir := range dirs {
		count := func(name, file string) harness.Contender {
			return harness.Serial(name, func() harness.Sample {
				return func() (float64, error) {
					source, err := sources.ReadFile(dir.Name() + "/" + file)
					return float64(codeLines(string(source))), err
				}
			})
		}
		ws = append(ws, harness.Workload{
			Name: "lines of " + dir.Name(), About: "without imports, comments, blank lines and what is shared",
			Unit: harness.Count, MaxRounds: 1,
			Contenders: []harness.Contender{
				count(ours, "magpie.go"), count(withGoroutines, "goroutines.go"), count(jobs.SerialGo, "serial.go"),
			},
		})
	}
	return ws
}

// codeLines counts the lines of a formatted file from its first declaration on.
func codeLines(source string) (n int) {
	for line := range strings.Lines(source) {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if n > 0 && word != "" && !strings.HasPrefix(word, "//") || word == "func" || word == "const" || word == "type" || word == "var" {
			n++
		}
	}
	return n
}
