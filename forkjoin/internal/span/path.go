package span

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// A path is a line of descent from the root: the functions that forked one
// another, and the names that they took. No function is on it twice, because a
// recursive fork goes back to the path of the first call.
type path struct {
	// Fixed.
	rec    *Recorder
	id     int
	parent *path
	site   *site

	routes atomic.Pointer[[]route] // appended to under Recorder.mu
	named  map[string]*path        // guarded by Recorder.mu
	_      cpu.CacheLinePad

	work, tasks, forks, steals atomic.Int64
}

// A route says where the forks of one function go from a path.
type route struct {
	pc uintptr
	to *path // nil for a function of package parallel
}

// add makes a path. r.mu is held, or r is new.
func (r *Recorder) add(parent *path, s *site) *path {
	p := &path{rec: r, id: len(r.paths), parent: parent, site: s}
	p.routes.Store(new([]route))
	r.paths = append(r.paths, p)
	return p
}

func (p *path) route(pc uintptr) (to *path, ok bool) {
	for _, rt := range *p.routes.Load() {
		if rt.pc == pc {
			return rt.to, true
		}
	}
	return nil, false
}

// follow returns the path of a fork from p, or nil if the fork belongs to
// package parallel. pc identifies the site, which describe is asked for once.
func (p *path) follow(pc uintptr, describe func(uintptr) *site) *path {
	if to, ok := p.route(pc); ok {
		return to
	}
	r, s := p.rec, describe(pc)
	r.mu.Lock()
	defer r.mu.Unlock()
	to, ok := p.route(pc)
	if ok {
		return to
	}
	if !s.library {
		for to = p; to != nil && to.site.pc != pc; {
			to = to.parent
		}
		if to == nil {
			to = r.add(p, s)
		}
	}
	routes := append(*p.routes.Load(), route{pc, to})
	p.routes.Store(&routes)
	return to
}

// maxNames bounds the paths that names add, since every task may have its own.
const maxNames = 1000

// otherNames stands for the names after the first maxNames.
const otherNames = "(other names)"

// renamed returns the path of a task on p that has taken a name, or none.
func (p *path) renamed(name string) *path {
	if p.site.Named {
		p = p.parent
	}
	if name == "" {
		return p
	}
	r := p.rec
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.named[name] == nil && r.names >= maxNames {
		name = otherNames
	}
	if p.named[name] == nil {
		if p.named == nil {
			p.named = make(map[string]*path)
		}
		f := p.site.Frame
		f.Name, f.Named = name, true
		p.named[name] = r.add(p, &site{Frame: f})
		r.names++
	}
	return p.named[name]
}
