package engine

import (
	"fmt"
	"reflect"
)

// Keyed is implemented by the Job of a fork that is known by a key, unless it takes a
// name. To format the key costs more than the task may, so that waits until somebody asks.
type Keyed interface {
	Key() any

	// Moot reports whether another task has the key, so that this one would return at
	// once. Any goroutine may call it.
	Moot() bool
}

// worthless reports whether a thief should throw n's entry away. The parent of a moot fork
// will run it.
func (n *Node) worthless() bool {
	if n.stale() {
		return true
	}
	k := n.keyed()
	return k != nil && k.Moot()
}

// keyed returns the Job of n if that is Keyed, and else nil.
func (n *Node) keyed() Keyed {
	if n.traits != forked { // the Job of another kind may be cleared meanwhile
		return nil
	}
	k, _ := n.job.(Keyed)
	return k
}

// KeyName returns the name of a task that has taken none. It may call the user's code, so
// the caller must hold no lock. k may be nil.
func KeyName(k Keyed) string {
	if k == nil {
		return ""
	}
	return fmt.Sprint(k.Key())
}

// inert reports whether to format v would call no method and follow no pointer, and so
// is safe while tasks run.
func inert(v reflect.Value) bool {
	if !v.IsValid() {
		return true
	}
	ok := v.NumMethod() == 0
	switch v.Kind() {
	case reflect.Pointer:
		return false
	case reflect.Interface:
		return inert(v.Elem())
	case reflect.Array:
		for i := range v.Len() {
			ok = ok && inert(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			ok = ok && inert(v.Field(i))
		}
	}
	return ok
}
