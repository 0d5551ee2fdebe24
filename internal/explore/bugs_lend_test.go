package explore

var lendBugs = []bug{
	{
		name:     "worker-taken-without-cas",
		function: "scheduler.take",
		old:      "w.parked.CompareAndSwap(true, false)",
		new:      "func() bool { w.parked.Store(false); return true }()",
		scenario: "lend-seat", symptom: "",
	},
	{
		name:     "unseated-worker-stays",
		function: "scheduler.Leave",
		old:      "w.seat.Load() != w",
		new:      "false",
		scenario: "lend-seat", symptom: "deadlock",
	},
	{
		name:     "leave-misses-stop",
		function: "scheduler.Leave",
		old:      "w.parked.Store(true) if slot { s.free.Add(1) } if s.stopping.Load()",
		new:      "stopping := s.stopping.Load(); w.parked.Store(true); if slot { s.free.Add(1) }; if stopping",
		scenario: "lend-stop", symptom: "deadlock",
	},
	{
		name:     "stop-forgets-the-seats",
		function: "scheduler.Stop",
		old:      "s.dismiss(w)",
		new:      "",
		scenario: "lend-stop", symptom: "deadlock",
	},
	{
		name:     "wake-misses-a-worker-given-back",
		function: "scheduler.wake",
		old:      "!s.anyParked()",
		new:      "true",
		scenario: "lend-block", symptom: "deadlock",
	},
	{
		name:     "lent-worker-expires",
		function: "scheduler.evict",
		old:      "!w.take()",
		new:      "!w.take() && false",
		scenario: "dormant-expire", symptom: "two goroutines",
	},
	{
		name:     "worker-goes-dormant-without-last-look",
		function: "scheduler.finish",
		old:      "s.lastLook()",
		new:      "",
		scenario: "dormant-at-once", symptom: "deadlock",
	},
	{
		name:     "resize-without-last-look",
		function: "scheduler.Resize",
		old:      "s.lastLook()",
		new:      "",
		scenario: "dormant-grow", symptom: "deadlock",
	},
	{
		name:     "resize-removes-a-lent-worker",
		function: "scheduler.Resize",
		old:      "&& w.take()",
		new:      "",
		scenario: "dormant-shrink", symptom: "",
	},
}
