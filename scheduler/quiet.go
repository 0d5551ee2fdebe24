package scheduler

// To wake a worker for a call of a few microseconds costs more than it gains. So a
// worker can be quiet: its offers wake nobody, and a borrower then needs no slot and
// writes nothing that others do. If it is still quiet a tick later, the monitor
// announces its jobs for it.
//
// The owner publishes a job, then reads its mode. The monitor changes the mode, then
// looks for jobs. So one of them tells the thieves.

// The bits of a worker's mode. Only the owner changes a mode that is not quiet.
const (
	slotted uint32 = 1 << iota // it has a slot, or has given it up in Block
	quiet
	overdue // the monitor has seen it quiet
)

// Hush makes w quiet, and reports false if it was already. It stays so until Unhush,
// Announce, Push, Block or Leave, or for a few milliseconds at most.
func (w *Worker[J]) Hush() bool {
	mode := w.mode.Load()
	if mode&quiet != 0 {
		return false
	}
	w.withdraw()
	w.mode.Store(mode | quiet)
	w.s.alert()
	return true
}

// Quiet reports whether w is quiet.
func (w *Worker[J]) Quiet() bool { return w.mode.Load()&quiet != 0 }

// Unhush undoes Hush, once the offers made since have been retracted.
func (w *Worker[J]) Unhush() { w.mode.And(slotted) }

// Announce makes sure that w has a slot and is not quiet.
func (w *Worker[J]) Announce() {
	for mode := w.mode.Load(); mode != slotted && !w.announce(mode); mode = w.mode.Load() {
	}
}

// announce is Announce, for the owner or the monitor, unless w's mode has changed.
func (w *Worker[J]) announce(mode uint32) bool {
	s := w.s
	defer s.lastLook()
	// The slot comes first, since the owner may give it up as soon as the mode shows it.
	if mode&slotted == 0 {
		s.free.Add(-1)
	}
	if !w.mode.CompareAndSwap(mode, slotted) {
		if mode&slotted == 0 {
			s.free.Add(1)
		}
		return false
	}
	w.want()
	w.advertise()
	return true
}
