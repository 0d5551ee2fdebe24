package graphs

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/magpie/magpie/bench/internal/harness"
	"github.com/magpie/magpie/bench/internal/jobs"
)

// importGraph has a key for each package that matches the pattern, or that one of those needs.
func importGraph(pattern string) (jobs.Graph, error) {
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, pattern).Output()
	if err != nil {
		return nil, fmt.Errorf("%w: go list: %v", harness.ErrMissing, err)
	}
	var g jobs.Graph
	keys := make(map[string]int)
	for line := range strings.Lines(string(out)) { // a package follows its imports
		paths := strings.Fields(line)
		var deps []int
		for _, path := range paths[1:] {
			if key, ok := keys[path]; ok { // "C" is no package
				deps = append(deps, key)
			}
		}
		keys[paths[0]], g = len(g), append(g, deps)
	}
	return g.Rooted(), nil
}
