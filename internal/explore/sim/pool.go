package sim

// Pool stands in for sync.Pool. It keeps nothing, so that no schedule depends on
// the one before.
type Pool struct{ New func() any }

func (p *Pool) Put(any) {}

func (p *Pool) Get() any {
	if p.New == nil {
		return nil
	}
	return p.New()
}
