package main

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
)

// A runner measures suites.
type runner struct {
	rounds              int
	workers             []int // for workloads that name none
	small               bool
	workload, contender *regexp.Regexp // nil matches everything
}

// An entry is one contender at one worker count.
type entry struct {
	contender
	id entryID
}

// An entryID finds an entry again, in any process.
type entryID struct {
	Suite, Workload, Contender string
	Workers                    int
	Small                      bool
}

func (id entryID) String() string {
	return fmt.Sprintf("%s/%s/%s/workers=%d", id.Suite, id.Workload, id.Contender, id.Workers)
}

// defaultWorkers doubles from 1 to GOMAXPROCS.
func defaultWorkers() []int {
	var counts []int
	procs := runtime.GOMAXPROCS(0)
	for n := 1; n < procs; n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, procs)
}

// entries lists the entries of w that pass the filters.
func (r runner) entries(s suite, w workload) []entry {
	var entries []entry
	for _, c := range w.contenders {
		if !matches(r.workload, w.name) || !matches(r.contender, c.name) {
			continue
		}
		counts := w.workers
		if c.serial {
			counts = []int{1}
		} else if counts == nil {
			counts = r.workers
		}
		if c.widest {
			counts = counts[len(counts)-1:]
		}
		for _, n := range counts {
			entries = append(entries, entry{c, entryID{s.name, w.name, c.name, n, r.small}})
		}
	}
	return entries
}

func matches(re *regexp.Regexp, name string) bool { return re == nil || re.MatchString(name) }

// open starts the entry and warms it up. The caller closes e, even on error.
func (en entry) open(e *env) (sample, error) {
	e.workers = en.id.Workers
	if en.isolated {
		return en.id.sampleInChild, nil
	}
	s, err := en.start(e)
	if err == nil {
		_, err = s()
	}
	return s, err
}

// close runs the cleanups, last first.
func (e *env) close() error {
	var err error
	for _, fn := range slices.Backward(e.cleanups) {
		err = errors.Join(err, fn())
	}
	return err
}

// run measures the suite, and passes each result to report when it is ready.
func (r runner) run(s suite, report func(result)) (results, error) {
	var all results
	workloads := s.workloads(r.small)
	for i, w := range workloads {
		res, err := r.measure(s, w)
		if err != nil {
			return nil, err
		}
		if len(res.cells) == 0 {
			continue
		}
		report(res)
		all = append(all, res)

		// One workload's input must not slow the next one's collections.
		workloads[i] = workload{}
		debug.FreeOSMemory()
	}
	return all, nil
}

// measure takes one sample of every entry in each round, so that a change in
// the machine's speed falls on all of them alike. It leaves out missing peers.
func (r runner) measure(s suite, w workload) (res result, err error) {
	res = result{name: w.name, about: w.about, unit: w.unit}
	var (
		entries []entry
		samples []sample
	)
	for _, en := range r.entries(s, w) {
		e := new(env)
		defer func() { err = errors.Join(err, e.close()) }()
		take, err := en.open(e)
		if errors.Is(err, errMissing) {
			continue
		}
		if err != nil {
			return res, fmt.Errorf("%v: %w", en.id, err)
		}
		entries, samples = append(entries, en), append(samples, take)
		res.cells = append(res.cells, cell{contender: en.name, workers: e.workers, serial: en.serial})
	}
	var garbage collector
	for round := range r.rounds {
		for i, en := range entries {
			if reached(round, w.maxRounds) || reached(round, en.maxRounds) {
				continue
			}
			garbage.collect()
			v, err := samples[i]()
			if err != nil {
				return res, fmt.Errorf("%v: %w", en.id, err)
			}
			res.cells[i].samples = append(res.cells[i].samples, v)
		}
	}
	return res, nil
}

func reached(round, limit int) bool { return limit > 0 && round >= limit }

// A collector keeps one contender's garbage off the next one's clock.
type collector struct{ allocated uint64 }

// collect does nothing if there is little garbage, since scanning a large
// input takes longer than most samples.
func (c *collector) collect() {
	const little = 1 << 20
	if total := memStats().TotalAlloc; total-c.allocated > little {
		runtime.GC()
		c.allocated = total
	}
}
