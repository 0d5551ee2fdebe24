// Package sorting is the machinery of package parallel's sorts, selections and merge.
//
// There are three algorithms. Quicksort (quicksort.go) is in place. It first tries
// to mend nearly sorted input (mend.go), and an order (order_*.go) gives it the
// inner loops for each kind of element. Selection (select.go) uses its partition.
// Merge sort (mergesort.go) is stable, and shares its merge with [Merge]. A sort by
// key (sortby.go) deals the elements into buckets, and sorts each by tags.
//
// A plan holds the sizes at which they divide their work. Whenever the user's code
// is called, the slice holds exactly its elements, and a step that breaks that
// calls none and cannot be stopped.
package sorting
