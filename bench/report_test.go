package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scripted is a contender whose samples, after the warm-up, are the values. It
// adds its name to log for each.
func scripted(name string, log *[]string, values ...float64) contender {
	return contender{name: name, start: func(*env) (sample, error) {
		rest := append([]float64{1e9}, values...)
		return func() (float64, error) {
			*log = append(*log, name)
			v := rest[0]
			rest = rest[1:]
			return v, nil
		}, nil
	}}
}

func optionsFor(targets []target, contenders ...contender) *options {
	return &options{
		runner: runner{rounds: 3, workers: []int{2}},
		suites: []suite{{name: "s", targets: targets, workloads: func(bool) []workload {
			return []workload{{name: "w", about: "a < b", contenders: contenders}}
		}}},
	}
}

func TestReportInterleavesRoundsAndJudgesTargets(t *testing.T) {
	var log []string
	slow := scripted("slow", &log, 4000)
	slow.maxRounds = 1
	ours := median("w", "magpie", 2)
	o := optionsFor([]target{
		atMost(0.8, "against peer", ratio(ours, median("w", "peer", 2))),
		atLeast(1.7, "against slow", ratio(median("w", "slow", 2), ours)),
		atMost(1, "against absent", ratio(ours, least(ours, median("w", "absent", 2)))),
	}, scripted("magpie", &log, 3000, 1000, 2000), scripted("peer", &log, 500, 500, 500), slow)

	var out strings.Builder
	require.NoError(t, o.report(&out))
	assert.Equal(t, "magpie peer slow magpie peer slow magpie peer magpie peer", strings.Join(log, " "))
	text := strings.Join(strings.Fields(out.String()), " ")
	assert.Contains(t, text, "2 workers w: a < b magpie 2 µs ±25% peer 500 ns ±0% slow 4 µs (n=1)")
	assert.Contains(t, text, "MISSED 4 at most 0.8 against peer")
	assert.Contains(t, text, "met 2 at least 1.7 against slow")
	assert.Contains(t, text, "not run - at most 1 against absent")
}

func TestReportWritesAChartThatShowsALossAndAProfile(t *testing.T) {
	log := new([]string)
	o := optionsFor(nil, scripted("magpie", log, 2, 2, 2), scripted("<peer>", log, 1, 1, 1))
	o.svg, o.cpuprofile = filepath.Join(t.TempDir(), "chart.svg"), filepath.Join(t.TempDir(), "cpu.prof")
	require.NoError(t, o.report(io.Discard))
	assert.FileExists(t, o.cpuprofile)

	text, err := os.ReadFile(o.svg)
	require.NoError(t, err)
	type rect struct {
		Width int    `xml:"width,attr"`
		Fill  string `xml:"fill,attr"`
	}
	var svg struct {
		Labels []string `xml:"g>g>text"`
		Bars   []rect   `xml:"g>g>rect"`
	}
	require.NoError(t, xml.Unmarshal(text, &svg))
	assert.Equal(t, []string{"magpie", "2 ns", "<peer>", "1 ns"}, svg.Labels)
	assert.Equal(t, []rect{{barLength, "#d9730d"}, {barLength / 2, "#9aa3ad"}}, svg.Bars)
}

func TestAWrongResultEndsTheReportAndCleansUp(t *testing.T) {
	cleaned := false
	o := optionsFor(nil, contender{name: "liar", start: func(e *env) (sample, error) {
		e.cleanup(func() error { cleaned = true; return nil })
		return timed(func() error { return expect(1, 2) }), nil
	}})
	assert.EqualError(t, o.report(io.Discard), "s/w/liar/workers=2: wrong result: got 1, want 2")
	assert.True(t, cleaned)
}

func TestAFilterThatMatchesNothingIsAnError(t *testing.T) {
	o := optionsFor(nil, contender{name: "magpie"})
	o.contender = regexp.MustCompile("crow")
	assert.ErrorContains(t, o.report(io.Discard), "nothing matches")
}

func TestBadFlagsAreExplained(t *testing.T) {
	for args, want := range map[string]string{
		"-suite nope":  `no suite is called "nope"`,
		"-rounds 0":    "1 or more",
		"-workers 1,x": "1 or more",
		"-workload (":  "missing closing )",
		"all":          "choose suites with -suite",
	} {
		var stderr strings.Builder
		_, err := parseFlags(strings.Fields(args), &stderr)
		assert.Error(t, err, args)
		assert.Contains(t, stderr.String(), want)
	}
}
