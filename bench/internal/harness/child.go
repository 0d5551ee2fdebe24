package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
)

// childVar holds an entryID, in the environment of a process that is to take
// one sample of that entry and print it.
const childVar = "MAGPIE_BENCH_ENTRY"

// sampleInChild is the sample of an isolated entry.
func (id entryID) sampleInChild() (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	return id.sampleIn(self)
}

// InProgram is a contender whose samples are those of magpie in another
// workload, each taken by a new process of some build of this program.
func InProgram(name string, program func() (path string, err error), suite, workload string, scale Scale) Contender {
	if scale == Published {
		scale = Usual // which every build knows
	}
	return Contender{Name: name, Start: func(e *Env) (Sample, error) {
		path, err := program()
		id := entryID{suite, workload, "magpie", e.Workers, scale}
		return func() (float64, error) { return id.sampleIn(path) }, err
	}}
}

func (id entryID) sampleIn(program string) (float64, error) {
	request, err := json.Marshal(id)
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), childVar+"="+string(request))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return 0, err
	}
	return strconv.ParseFloat(string(out), 64)
}

// ServeChild does not return if this process was started to take one sample of
// an isolated contender.
func ServeChild(suites []Suite) {
	request := os.Getenv(childVar)
	if request == "" {
		return
	}
	v, err := sampleHere(suites, request)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	fmt.Print(v)
	os.Exit(0)
}

func sampleHere(suites []Suite, request string) (v float64, err error) {
	var id entryID
	if err := json.Unmarshal([]byte(request), &id); err != nil {
		return 0, err
	}
	en, ok := id.lookup(suites)
	if !ok {
		return 0, fmt.Errorf("no entry %v", id)
	}
	e := &Env{Workers: id.Workers}
	take, err := en.Start(e)
	if err == nil {
		v, err = take()
	}
	return v, errors.Join(err, e.Close())
}

func (id entryID) lookup(suites []Suite) (entry, bool) {
	r := runner{workers: []int{id.Workers}, scale: id.Scale}
	for _, s := range suites {
		if s.Name != id.Suite {
			continue
		}
		for _, w := range s.Workloads(id.Scale) {
			for _, en := range r.entries(s, w) {
				if en.id == id {
					return en, true
				}
			}
		}
	}
	return entry{}, false
}
