package harness

import (
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartColumns = 2
	chartTop     = 64
	panelWidth   = 500
	panelHead    = 42
	panelGap     = 16
	barPitch     = 17
	barLength    = 220
)

// barRange is how many times longer than the best bar, or than magpie's, a bar
// may be before it is cut short. Otherwise one slow contender would hide the
// differences among the rest.
const barRange = 12

type panel struct {
	X, Y         int
	Title, About string
	Bars         []bar
}

type bar struct {
	Y           int
	Name, Value string
	Length      int
	Color       string
}

// writeChart draws, as SVG, every result that compares magpie with something else.
func writeChart(w io.Writer, machine string, rs Results) error {
	var (
		panels  []panel
		heights [chartColumns]int
	)
	for _, r := range rs {
		if !slices.ContainsFunc(r.cells, cell.ours) || !slices.ContainsFunc(r.cells, cell.theirs) {
			continue
		}
		p := newPanel(r)
		column := slices.Index(heights[:], slices.Min(heights[:]))
		p.X, p.Y = column*panelWidth, chartTop+heights[column]
		heights[column] += panelHead + len(p.Bars)*barPitch + panelGap
		panels = append(panels, p)
	}
	return chartTemplate.Execute(w, struct {
		Width, Height int
		Machine       string
		Panels        []panel
	}{chartColumns * panelWidth, chartTop + slices.Max(heights[:]), machine, panels})
}

func (c cell) ours() bool { return strings.HasPrefix(c.contender, "magpie") }

func (c cell) theirs() bool { return !c.ours() }

// newPanel shows r at its highest worker count.
func newPanel(r result) panel {
	workers := slices.Max(r.workerCounts())
	cells := slices.DeleteFunc(slices.Clone(r.cells), func(c cell) bool { return !c.serial && c.workers != workers })

	var worst, ourWorst float64
	bestPeer := math.Inf(1)
	for _, c := range cells {
		worst = max(worst, c.median())
		if c.ours() {
			ourWorst = max(ourWorst, c.median())
		} else {
			bestPeer = min(bestPeer, c.median())
		}
	}
	full := worst
	if best := min(ourWorst, bestPeer); best > 0 {
		full = min(worst, max(ourWorst, barRange*best))
	}

	p := panel{Title: r.name + ", " + Plural(workers, "worker"), About: r.about}
	for i, c := range cells {
		v := c.median()
		b := bar{Y: panelHead + i*barPitch, Name: c.contender, Value: r.unit.format(v), Length: 1, Color: "#9aa3ad"}
		if v > 0 {
			b.Length = int(math.Ceil(barLength * min(1, v/full)))
		}
		if v > full {
			b.Value = "» " + b.Value
		}
		if c.ours() {
			b.Color = "#1f6feb"
			if v > bestPeer {
				b.Color = "#d9730d"
			}
		}
		p.Bars = append(p.Bars, b)
	}
	return p
}

var chartTemplate = template.Must(template.New("chart").Parse(
	`<svg xmlns="http://www.w3.org/2000/svg" width="{{.Width}}" height="{{.Height}}" viewBox="0 0 {{.Width}} {{.Height}}" font-family="sans-serif" font-size="11" fill="#1f2328">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="22" font-size="13">Medians; shorter is better. <tspan fill="#1f6feb" font-weight="bold">Blue</tspan>: magpie leads. <tspan fill="#d9730d" font-weight="bold">Orange</tspan>: magpie loses. » marks a bar cut short.</text>
<text x="12" y="40" fill="#59636e">{{.Machine}}</text>
{{range .Panels}}<g transform="translate({{.X}} {{.Y}})">
<text x="12" y="16" font-size="13" font-weight="bold">{{.Title}}</text>
<text x="12" y="32" fill="#59636e">{{.About}}</text>
{{range .Bars}}<g transform="translate(190 {{.Y}})"><text x="-6" y="10" text-anchor="end">{{.Name}}</text><rect width="{{.Length}}" height="12" fill="{{.Color}}"/><text x="{{.Length}}" dx="5" y="10">{{.Value}}</text></g>
{{end}}</g>
{{end}}</svg>
`))
