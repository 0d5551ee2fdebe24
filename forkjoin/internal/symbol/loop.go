package symbol

import (
	"regexp"
	"strings"
)

// The body of a range-over-func loop in f is a function named f-range1. When it is
// inlined, the literals in it are named after all the calls that led there:
//
//	main.f.f.Values[...].func2.f-range1.func3
//
// Without inlining that would be main.f.func3, and the last number is unique in f
// either way.

// loopBody splits a name into its package, what leads to its last loop's body, and the rest.
var loopBody = regexp.MustCompile(`^((?:.*/)?[^./]*)(\.[^/]*?)(?:-range\d+)+((?:\.[^/-]*)?)$`)

// outsideLoops returns the name that a function would have if the loops around it
// were plain ones.
func outsideLoops(name string) string {
	for strings.Contains(name, "-range") {
		m := loopBody.FindStringSubmatch(name)
		if m == nil {
			break
		}
		name = m[1] + withoutDetour(m[2]) + m[3]
	}
	return name
}

// withoutDetour shortens a chain of calls that returns to a function that it has
// passed through: .main.f.Values.f becomes .main.f. Names have dots of their own,
// so it takes the longest ending that occurs earlier.
func withoutDetour(chain string) string {
	for i := range len(chain) {
		if chain[i] != '.' {
			continue
		}
		if first := strings.Index(chain[:i+1], chain[i:]+"."); first >= 0 {
			return chain[:first] + chain[i:]
		}
	}
	return chain
}
