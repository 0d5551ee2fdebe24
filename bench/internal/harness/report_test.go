package harness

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
func scripted(name string, log *[]string, values ...float64) Contender {
	return Contender{Name: name, Start: func(*Env) (Sample, error) {
		rest := append([]float64{1e9}, values...)
		return func() (float64, error) {
			*log = append(*log, name)
			v := rest[0]
			rest = rest[1:]
			return v, nil
		}, nil
	}}
}

func optionsFor(targets []Target, contenders ...Contender) *options {
	return &options{
		runner: runner{rounds: 3, workers: []int{2}},
		suites: []Suite{{Name: "s", Targets: targets, Workloads: func(Scale) []Workload {
			return []Workload{{Name: "w", About: "a < b", Contenders: contenders}}
		}}},
	}
}

func TestReportInterleavesRoundsAndJudgesTargets(t *testing.T) {
	var log []string
	slow := scripted("slow", &log, 4000)
	slow.MaxRounds = 1
	ours := Median("w", "magpie", 2)
	o := optionsFor([]Target{
		AtMost(0.8, "against peer", Ratio(ours, Median("w", "peer", 2))),
		AtLeast(1.7, "against slow", Ratio(Median("w", "slow", 2), ours)),
		AtMost(1, "against absent", Ratio(ours, Least(ours, Median("w", "absent", 2)))),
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
	o := optionsFor(nil, Contender{Name: "liar", Start: func(e *Env) (Sample, error) {
		e.Cleanup(func() error { cleaned = true; return nil })
		return Timed(func() error { return Expect(1, 2) }), nil
	}})
	assert.EqualError(t, o.report(io.Discard), "s/w/liar/workers=2: wrong result: got 1, want 2")
	assert.True(t, cleaned)
}

func TestAMissingContenderIsLeftOut(t *testing.T) {
	absent := Contender{Name: "absent", Start: func(*Env) (Sample, error) { return nil, ErrMissing }}
	var out strings.Builder
	require.NoError(t, optionsFor(nil, absent, scripted("magpie", new([]string), 1, 1, 1)).report(&out))
	assert.Contains(t, out.String(), "magpie")
	assert.NotContains(t, out.String(), "absent")
}

func TestVerifyFindsATargetThatNamesNoEntry(t *testing.T) {
	o := optionsFor([]Target{AtMost(1, "a typo", Median("w", "magpye", 2))}, scripted("magpie", new([]string), 1))
	assert.ErrorContains(t, o.suites[0].Verify(), "a typo")
}

func TestAFilterThatMatchesNothingIsAnError(t *testing.T) {
	o := optionsFor(nil, Contender{Name: "magpie"})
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
		_, err := parseFlags([]Suite{{Name: "s"}}, strings.Fields(args), &stderr)
		assert.Error(t, err, args)
		assert.Contains(t, stderr.String(), want)
	}
}
