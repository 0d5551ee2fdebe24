package harness

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	nameWidth = 32
	cellWidth = 21
)

// A table prints results as they come: a row for each contender, and a column
// for each worker count.
type table struct {
	out     io.Writer
	rounds  int   // a cell with fewer says so
	columns []int // the worker counts of the last heading
}

func (t *table) add(r result) {
	if columns := r.workerCounts(); !slices.Equal(columns, t.columns) {
		t.columns = columns
		var heads []string
		for _, n := range columns {
			heads = append(heads, Plural(n, "worker"))
		}
		t.row("", heads)
	}
	fmt.Fprintf(t.out, "%s: %s\n", r.name, r.about)
	texts := make([]string, len(t.columns))
	for i, c := range r.cells {
		// A serial contender has no column of its own, and goes in the first.
		texts[max(0, slices.Index(t.columns, c.workers))] = t.text(c, r.unit)
		if i+1 == len(r.cells) || r.cells[i+1].contender != c.contender {
			t.row(c.contender, texts)
			clear(texts)
		}
	}
}

func (t *table) row(name string, texts []string) {
	line := fmt.Sprintf("  %-*s", nameWidth, name)
	for _, s := range texts {
		line += fmt.Sprintf(" %-*s", cellWidth, s)
	}
	fmt.Fprintln(t.out, strings.TrimRight(line, " "))
}

func (t *table) text(c cell, u Unit) string {
	s := fmt.Sprintf("%8s", u.format(c.median()))
	if len(c.samples) > 1 && c.median() != 0 {
		s += fmt.Sprintf(" ±%.0f%%", math.Ceil(100*c.spread()))
	}
	if len(c.samples) < t.rounds {
		s += fmt.Sprintf(" (n=%d)", len(c.samples))
	}
	return s
}

// workerCounts lists the counts that r was measured at, in ascending order.
func (r result) workerCounts() []int {
	var counts []int
	for _, c := range r.cells {
		if !c.serial {
			counts = append(counts, c.workers)
		}
	}
	if counts == nil {
		return []int{1}
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// Plural counts a noun: "1 worker", "2 workers".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
