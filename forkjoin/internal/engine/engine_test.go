package engine_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/magpie/magpie/forkjoin/internal/engine"
	"github.com/magpie/magpie/internal/testenv"
	"github.com/magpie/magpie/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	bg      = context.Background()
	errBoom = errors.New("boom")
)

// A manager has no queue. With one worker, only its callers run anything.
type manager struct {
	group   engine.Group
	workers int
	stolen  func() // called by a thief before it starts a job
}

func (m *manager) Size() int           { return m.workers }
func (*manager) Grow() bool            { return false }
func (*manager) Pending() bool         { return false }
func (*manager) Oldest() *engine.Node  { return nil }
func (m *manager) Tick() time.Duration { return m.group.Tick() }

func (m *manager) NewRunner(w *scheduler.Worker[engine.Node]) scheduler.Runner[engine.Node] {
	r := &runner{stolen: m.stolen}
	r.Init(&m.group, w)
	return r
}

type runner struct {
	engine.Worker
	stolen func()
}

func (*runner) Poll() *engine.Node    { return nil }
func (r *runner) Run(n *engine.Node)  { r.stolen(); r.ServeStolen(n) }
func (r *runner) Idle() time.Duration { r.Rest(); return scheduler.Never }
func (*runner) Park()                 {}
func (*runner) Expire()               {}

// inGroup runs test in a bubble, where a hang fails at once.
func inGroup(t *testing.T, test func(*testing.T, *engine.Group)) {
	synctest.Test(t, func(t *testing.T) { (&manager{workers: 1, stolen: func() {}}).with(t, test) })
}

// with opens the group for the length of test.
func (m *manager) with(t *testing.T, test func(*testing.T, *engine.Group)) {
	require.NoError(t, m.group.Open(scheduler.Config{Workers: m.workers}, m, m))
	test(t, &m.group)
	m.group.End()
	assert.NoError(t, m.group.AwaitStop(bg))
}

// A job counts its calls and releases.
type job struct {
	node            engine.Node
	fn              func(*engine.Task) error
	calls, releases int
}

func (j *job) Call(t *engine.Task) error { j.calls++; return j.fn(t) }
func (j *job) Release()                  { j.releases++ }

func succeed(*engine.Task) error { return nil }

func fork(t *engine.Task, fn func(*engine.Task) error) *job {
	j := &job{fn: fn}
	t.Fork(&j.node, j, engine.PC(fn))
	return j
}

// A root is the least that an Owner can be.
type root struct {
	job
	run   engine.Run
	group *engine.Group
}

func open(g *engine.Group, fn func(*engine.Task) error) *root {
	r := &root{job: job{fn: fn}, group: g}
	r.run.Open(bg, r, &r.node, &r.job, engine.PC(fn), nil)
	return r
}

func (r *root) Group() *engine.Group          { return r.group }
func (r *root) EndsWith(context.Context) bool { return true }
func (r *root) Expired() bool                 { return false }
func (r *root) Inline() bool                  { return true }
func (r *root) Take() bool                    { return r.node.Claim() }

func (r *root) Withdraw(err error) bool {
	if !r.node.Seize(err) {
		return false
	}
	r.run.Fail(err)
	r.Finish(err)
	return true
}

func (r *root) Finish(error) {
	r.node.SetErr(r.run.End())
	r.node.Settle()
}

// do runs the root on the caller, and returns its error.
func (r *root) do(t *testing.T) error {
	require.True(t, engine.Identify().TryRun(&r.node))
	require.True(t, r.node.Settled())
	return r.node.Err()
}

func TestANodeFillsOneCacheLine(t *testing.T) {
	if unsafe.Sizeof(uintptr(0)) != 8 {
		t.Skip("the size is that of 64-bit systems")
	}
	assert.EqualValues(t, 64, unsafe.Sizeof(engine.Node{}))
}

func TestARootWaitsForItsForksAndTakesTheirError(t *testing.T) {
	inGroup(t, func(t *testing.T, g *engine.Group) {
		var failed, cancelled *job
		r := open(g, func(task *engine.Task) error {
			assert.Same(t, task, engine.Current())
			failed, cancelled = fork(task, func(*engine.Task) error { return errBoom }), fork(task, succeed)
			assert.True(t, cancelled.node.Cancel())
			return nil
		})
		assert.Equal(t, errBoom, r.do(t))
		assert.Nil(t, engine.Current())
		assert.Equal(t, context.Canceled, cancelled.node.Err())
		assert.Equal(t, []int{1, 1, 0}, []int{r.calls, failed.calls, cancelled.calls})
		assert.Equal(t, []int{1, 1, 1}, []int{r.releases, failed.releases, cancelled.releases})
	})
}

func TestAWaiterTakesAQueuedTaskFromItsOwner(t *testing.T) {
	inGroup(t, func(t *testing.T, g *engine.Group) {
		queued := open(g, func(*engine.Task) error { return errBoom })
		assert.NoError(t, open(g, func(task *engine.Task) error { return task.Join(&queued.node) }).do(t))
		assert.Equal(t, errBoom, queued.node.Err())
		assert.False(t, queued.node.Cancel())
	})
}

func TestCancelGoesThroughTheOwner(t *testing.T) {
	inGroup(t, func(t *testing.T, g *engine.Group) {
		r := open(g, succeed)
		done := r.node.Done()
		assert.True(t, r.node.Cancel())
		assert.True(t, testenv.Closed(done))
		assert.Equal(t, context.Canceled, r.run.Err())
		assert.False(t, r.node.Cancel() || r.node.Take())
		assert.Zero(t, r.calls)
	})
}

func TestAWaitThatClosesACycleFails(t *testing.T) {
	inGroup(t, func(t *testing.T, g *engine.Group) {
		var a, b *root
		a = open(g, func(task *engine.Task) error { return task.Join(&b.node) })
		b = open(g, func(task *engine.Task) error { return task.Join(&a.node) })
		assert.NoError(t, a.do(t))
		deadlock, ok := errors.AsType[*engine.DeadlockError](b.node.Err())
		require.True(t, ok)
		assert.Len(t, deadlock.Cycle, 2)
	})
}

// idleBranches do nothing, but are known by two different functions.
type idleBranches struct{}

func (*idleBranches) Second(*engine.Task) {}
func (*idleBranches) Clear()              {}
func (*idleBranches) PC(i int) uintptr    { return [...]uintptr{engine.PC(succeed), engine.PC(fork)}[i] }

func TestASnapshotNamesABranchThatItsThiefHasNotBegun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stolen, begin := make(chan struct{}), make(chan struct{})
		m := &manager{workers: 2, stolen: func() { close(stolen); <-begin }}
		m.with(t, func(t *testing.T, g *engine.Group) {
			var sites []string
			go func() {
				defer close(begin)
				<-stolen
				synctest.Wait()
				for _, w := range g.Workers() {
					if len(w.Waits) > 0 {
						sites = append(sites, w.Waits[len(w.Waits)-1].Site)
					}
				}
			}()
			assert.NoError(t, open(g, func(task *engine.Task) error {
				f, _ := engine.Fit[idleBranches](task)
				defer f.Guard()()
				f.Offer()
				<-stolen
				assert.False(t, f.Retract())
				f.End()
				return nil
			}).do(t))
			assert.Equal(t, []string{engine.Site(engine.PC(fork))}, sites)
		})
	})
}
