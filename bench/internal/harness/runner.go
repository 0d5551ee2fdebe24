package harness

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
	scale               Scale
	workload, contender *regexp.Regexp // nil matches everything
}

// An entry is one contender at one worker count.
type entry struct {
	Contender
	id entryID
}

// An entryID finds an entry again, in any process.
type entryID struct {
	Suite, Workload, Contender string
	Workers                    int
	Scale                      Scale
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
func (r runner) entries(s Suite, w Workload) []entry {
	var entries []entry
	for _, c := range w.Contenders {
		if !matches(r.workload, w.Name) || !matches(r.contender, c.Name) {
			continue
		}
		counts := w.Workers
		if c.Serial {
			counts = []int{1}
		} else if counts == nil {
			counts = r.workers
		}
		if c.Widest {
			counts = counts[len(counts)-1:]
		}
		for _, n := range counts {
			entries = append(entries, entry{c, entryID{s.Name, w.Name, c.Name, n, r.scale}})
		}
	}
	return entries
}

func matches(re *regexp.Regexp, name string) bool { return re == nil || re.MatchString(name) }

// open starts the entry and warms it up. The caller closes e, even on error.
func (en entry) open(e *Env) (Sample, error) {
	e.Workers = en.id.Workers
	if en.Isolated {
		return en.id.sampleInChild, nil
	}
	s, err := en.Start(e)
	if err == nil {
		_, err = s()
	}
	return s, err
}

// Close runs the cleanups, last first.
func (e *Env) Close() error {
	var err error
	for _, fn := range slices.Backward(e.cleanups) {
		err = errors.Join(err, fn())
	}
	return err
}

// run measures the suite, and passes each result to report when it is ready.
func (r runner) run(s Suite, report func(result)) (Results, error) {
	var all Results
	workloads := s.Workloads(r.scale)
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
		workloads[i] = Workload{}
		debug.FreeOSMemory()
	}
	return all, nil
}

// measure takes one sample of every entry in each round, so that a change in
// the machine's speed falls on all of them alike. It leaves out missing peers.
func (r runner) measure(s Suite, w Workload) (res result, err error) {
	res = result{name: w.Name, about: w.About, unit: w.Unit}
	var (
		entries []entry
		samples []Sample
	)
	for _, en := range r.entries(s, w) {
		e := new(Env)
		defer func() { err = errors.Join(err, e.Close()) }()
		take, err := en.open(e)
		if errors.Is(err, ErrMissing) {
			continue
		}
		if err != nil {
			return res, fmt.Errorf("%v: %w", en.id, err)
		}
		entries, samples = append(entries, en), append(samples, take)
		res.cells = append(res.cells, cell{contender: en.Name, workers: e.Workers, serial: en.Serial})
	}
	var garbage collector
	for round := range r.rounds {
		for i, en := range entries {
			if reached(round, w.MaxRounds) || reached(round, en.MaxRounds) {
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
