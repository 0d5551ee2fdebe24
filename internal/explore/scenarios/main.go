// Scenarios explores one small concurrent program and prints the result as JSON.
// With no argument it lists them. It works only as the test of package explore
// builds it, with every go statement, channel and atomic rewritten.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"

	"github.com/magpie/magpie/internal/explore/sim"
)

type scenario struct {
	name        string
	preemptions int // enough for its seeded bugs, and so few that it takes a fraction of a second
	program     func()
}

func main() {
	flag.StringVar(&sim.Bug, "bug", "", "the seeded bug to switch on")
	flag.IntVar(&sim.Traced, "trace", 0, "the number of the schedule to trace")
	deeper := flag.Int("deeper", 0, "preemptions to add to the bound")
	flag.Parse()

	all := slices.Concat(dequeScenarios, sleepScenarios, lendScenarios, offerScenarios, monitorScenarios, frameScenarios,
		waitScenarios, helpScenarios, standInScenarios, poolScenarios, scopeScenarios, loopScenarios, executorScenarios)
	if flag.NArg() == 0 {
		for _, s := range all {
			fmt.Println(s.name)
		}
		return
	}
	i := slices.IndexFunc(all, func(s scenario) bool { return s.name == flag.Arg(0) })
	if i < 0 {
		log.Fatalf("no scenario is named %q", flag.Arg(0))
	}
	slog.SetLogLoggerLevel(slog.LevelError) // a pool that stalls for a moment warns
	debug.SetGCPercent(400)
	if err := json.NewEncoder(os.Stdout).Encode(sim.Explore(all[i].preemptions+*deeper, all[i].program)); err != nil {
		log.Fatal(err)
	}
}

// A tally counts what has happened to each id.
type tally []int

// once asserts that it has happened once to each.
func (t tally) once(what string) {
	for id, n := range t {
		sim.Assert(n == 1, "%d was %s %d times", id, what, n)
	}
}
