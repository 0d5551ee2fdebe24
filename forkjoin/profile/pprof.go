package profile

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	pprof "github.com/google/pprof/profile"
	"github.com/magpie/magpie/forkjoin/internal/span"
)

// WriteProfile writes the report as a file for go tool pprof, with the sample
// types "work" (the default), "span", "tasks", "forks" and "steals".
//
// A stack is a line of descent: each function was forked by the one below it,
// whichever workers ran them. Recursion is folded into the first call, and a
// name from [forkjoin.Task.SetName] is a frame above its function. Plain calls
// are not frames; their time belongs to the task that made them.
func (r *Report) WriteProfile(w io.Writer) error {
	switch {
	case r == nil:
		return errors.New("profile: nil Report")
	case w == nil:
		return errors.New("profile: nil Writer")
	}
	if err := r.profile().Write(w); err != nil {
		return fmt.Errorf("profile: writing: %w", err)
	}
	return nil
}

func (r *Report) profile() *pprof.Profile {
	// The mapping tells pprof that it need not look for the program's symbols.
	mapping := &pprof.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}
	p := &pprof.Profile{
		SampleType: []*pprof.ValueType{
			{Type: "tasks", Unit: "count"},
			{Type: "forks", Unit: "count"},
			{Type: "steals", Unit: "count"},
			{Type: "span", Unit: "nanoseconds"},
			{Type: "work", Unit: "nanoseconds"},
		},
		DefaultSampleType: "work",
		PeriodType:        &pprof.ValueType{Type: "work", Unit: "nanoseconds"},
		Period:            1,
		Mapping:           []*pprof.Mapping{mapping},
		DurationNanos:     int64(r.Elapsed),
	}
	if !r.start.IsZero() {
		p.TimeNanos = r.start.UnixNano()
	}

	locations := make(map[span.Frame]*pprof.Location)
	for _, path := range r.paths {
		loc := locations[path.Frame]
		if loc == nil {
			id := uint64(len(locations) + 1)
			fn := &pprof.Function{ID: id, Name: path.Name, Filename: path.File, StartLine: int64(path.Line)}
			if path.Named {
				fn.Name = strconv.Quote(path.Name)
			}
			loc = &pprof.Location{ID: id, Mapping: mapping, Line: []pprof.Line{{Function: fn, Line: fn.StartLine}}}
			locations[path.Frame] = loc
			p.Function, p.Location = append(p.Function, fn), append(p.Location, loc)
		}
		stack := []*pprof.Location{loc}
		if path.Parent >= 0 {
			stack = append(stack, p.Sample[path.Parent].Location...)
		}
		p.Sample = append(p.Sample, &pprof.Sample{
			Location: stack,
			Value:    []int64{path.Tasks, path.Forks, path.Steals, int64(path.Span), int64(path.Work)},
		})
	}
	return p
}
