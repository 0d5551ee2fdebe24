package profile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// The JSON lists every worker and wait. The page does while they are few, and
// otherwise folds those that differ only in their names and figures.
const (
	maxUnfolded = 16
	maxRows     = 40
)

// A row stands for Count items, of which Item is the first.
type row[T any] struct {
	Item  T
	Count int
	Mixed bool // the others' names are not all Item's
}

// A table is the rows that the page shows, and the number of items left out.
type table[T any] struct {
	Rows   []row[T]
	Folded bool
	More   int
}

// fold makes a table of items. describe returns what an item must share with
// another to be in its row, and its names.
func fold[T any](items []T, describe func(T) (key, names string), merge func(into *T, item T)) table[T] {
	t := table[T]{Folded: len(items) > maxUnfolded}
	index := make(map[string]int)
	var rowNames []string
	for _, item := range items {
		key, names := describe(item)
		switch i, ok := index[key]; {
		case ok && t.Folded:
			r := &t.Rows[i]
			r.Count++
			r.Mixed = r.Mixed || names != rowNames[i]
			merge(&r.Item, item)
		case len(t.Rows) == maxRows:
			t.More++
		default:
			index[key] = len(t.Rows)
			t.Rows, rowNames = append(t.Rows, row[T]{Item: item, Count: 1}), append(rowNames, names)
		}
	}
	return t
}

// foldWorkers puts the oldest tasks first, if it folds.
func foldWorkers(workers []workerState) table[workerState] {
	if len(workers) > maxUnfolded {
		workers = slices.Clone(workers)
		slices.SortStableFunc(workers, func(a, b workerState) int { return cmp.Compare(b.Age, a.Age) })
	}
	return fold(workers, func(w workerState) (key, names string) {
		return strings.Join([]string{w.State, w.Thread, strconv.FormatBool(w.Spare), w.Site}, "\x00"), w.Name
	}, func(into *workerState, w workerState) {
		into.Deque += w.Deque
		into.Steals += w.Steals
	})
}

func foldWaits(waits [][]taskState) table[[]taskState] {
	return fold(waits, func(chain []taskState) (key, names string) {
		var keys, all []string
		for _, t := range chain {
			keys, all = append(keys, t.Kind, t.State, t.Pool, t.Site), append(all, t.Name)
		}
		return strings.Join(keys, "\x00"), strings.Join(all, "\x00")
	}, func(*[]taskState, []taskState) {})
}
