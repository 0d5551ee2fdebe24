package sim

// A Sample stands in for metrics.Sample.
type Sample struct {
	Name  string
	Value count
}

type count uint64

func (c count) Uint64() uint64 { return uint64(c) }

// Float64Histogram is of the garbage collector's pauses, of which there are none.
func (count) Float64Histogram() (h struct{ Counts []uint64 }) { return h }

// ReadMetrics stands in for metrics.Read, of the scheduler's counts. Each goroutine
// that could go on counts as running, and none is ever in a system call.
func ReadMetrics(samples []Sample) {
	await(nil)
	for i := range samples {
		var n count
		switch samples[i].Name {
		case "/sched/gomaxprocs:threads":
			n = count(GOMAXPROCS(0))
		case "/sched/goroutines/running:goroutines":
			for _, g := range current.goroutines {
				if g.able() {
					n++
				}
			}
		case "/sched/goroutines/runnable:goroutines", "/sched/goroutines/not-in-go:goroutines":
		case "/sched/pauses/total/gc:seconds", "/gc/cycles/total:gc-cycles":
		default:
			panic("sim: no stand-in for the metric " + samples[i].Name)
		}
		samples[i].Value = n
		current.record(hash(n))
	}
}
