package outcome

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/magpie/magpie/forkjoin/fault"
)

// readTime is how long a future's panic may go unread before it is logged. It trades
// the panics of a process that is about to exit against logging those that a slow
// reader would have handled.
const readTime = 100 * time.Millisecond

// An Origin is a pool or an executor.
type Origin interface{ Logger() *slog.Logger }

// Log logs the panics in err. attrs is called for each, and says where it happened.
func Log(o Origin, err error, attrs func() []any) {
	for _, p := range Panics(err) {
		take(p)
		log(o, p, attrs)
	}
}

func log(o Origin, p *fault.PanicError, attrs func() []any) {
	o.Logger().Error("magpie: task panicked", append(attrs(), "error", p)...)
}

// A notice is a panic that is to be logged unless it is read.
type notice struct {
	origin Origin
	log    func() // logs only once, and returns when it has
}

var unread struct {
	count atomic.Int64 // len(panics), so that a read need take no lock

	mu     sync.Mutex
	panics map[*fault.PanicError]*notice
}

// LogUnlessRead is Log for the error of a future that is about to settle. Each panic
// is logged after readTime or at Flush, unless Read has been given it by then.
func LogUnlessRead(o Origin, err error, attrs func() []any) {
	for _, p := range Panics(err) {
		n := &notice{o, sync.OnceFunc(func() {
			defer take(p) // only now, so that Flush waits
			log(o, p, attrs)
		})}
		unread.mu.Lock()
		if unread.panics == nil {
			unread.panics = make(map[*fault.PanicError]*notice)
		}
		unread.panics[p] = n
		unread.count.Store(int64(len(unread.panics)))
		unread.mu.Unlock()
		time.AfterFunc(readTime, func() {
			unread.mu.Lock()
			n := unread.panics[p]
			unread.mu.Unlock()
			if n != nil {
				n.log()
			}
		})
	}
}

// Read records that a call is returning err.
func Read(err error) {
	if unread.count.Load() > 0 {
		for _, p := range Panics(err) {
			take(p)
		}
	}
}

// take removes p from the unread panics.
func take(p *fault.PanicError) {
	unread.mu.Lock()
	defer unread.mu.Unlock()
	if delete(unread.panics, p); len(unread.panics) == 0 {
		unread.panics = nil // a map never shrinks
	}
	unread.count.Store(int64(len(unread.panics)))
}

// Flush logs the unread panics of o, which has closed, since the process may be
// about to exit.
func Flush(o Origin) {
	if unread.count.Load() == 0 {
		return
	}
	var due []*notice
	unread.mu.Lock()
	for _, n := range unread.panics {
		if n.origin == o {
			due = append(due, n)
		}
	}
	unread.mu.Unlock()
	for _, n := range due {
		n.log()
	}
}
