package engine

// An Event is the Job of a node that is settled rather than run.
type Event interface {
	Job

	// Describe says what the node is and, if a cycle can pass through it, how a
	// task waits by way of it.
	Describe() (noun, reason string)
}

// event returns the job of n, if that is an Event, or nil. It does not read a
// fork's, which publish may be clearing.
func (n *Node) event() (e Event) {
	if !n.is(forked) {
		e, _ = n.job.(Event)
	}
	return e
}

// IsEvent reports whether n is settled rather than run.
func (n *Node) IsEvent() bool { return n.is(event) }

// NoJob is embedded in a Job that has nothing to call.
type NoJob struct{}

func (NoJob) Call(*Task) error { panic("forkjoin: a node with no function was run") }
func (NoJob) Release()         {}

func (n *Node) await(e Event, t traits) {
	n.job, n.traits = e, event|t
	n.state.Store(pending)
}

// Promise sets n up to be settled by whoever seizes it.
func (n *Node) Promise() { n.await(promise{}, opaque) }

type promise struct{ NoJob }

func (promise) Describe() (noun, reason string) {
	return "promise or Any", "waits, through Any or Completed, for"
}
