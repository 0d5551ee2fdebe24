// Package list is a doubly linked list whose links live inside its members,
// so that joining and leaving take constant time and allocate nothing.
package list

import "iter"

// A Link is a value's place in at most one list.
type Link[T any] struct {
	Value      T
	prev, next *Link[T] // a ring; nil when in no list
}

// Linked reports whether l is in a list.
func (l *Link[T]) Linked() bool { return l.next != nil }

// A List is a sequence of links. The zero List is empty.
type List[T any] struct {
	front *Link[T]
}

// Front returns the first link, or nil if the list is empty.
func (s *List[T]) Front() *Link[T] { return s.front }

// Back returns the last link, or nil if the list is empty.
func (s *List[T]) Back() *Link[T] {
	if s.front == nil {
		return nil
	}
	return s.front.prev
}

// Next returns the link after l, or nil if l is the last.
func (s *List[T]) Next(l *Link[T]) *Link[T] {
	if l.next == s.front {
		return nil
	}
	return l.next
}

// PushBack appends l, which must be in no list.
func (s *List[T]) PushBack(l *Link[T]) {
	if s.front == nil {
		l.prev, l.next, s.front = l, l, l
		return
	}
	l.prev, l.next = s.front.prev, s.front
	l.prev.next, l.next.prev = l, l
}

// PushFront prepends l, which must be in no list.
func (s *List[T]) PushFront(l *Link[T]) {
	s.PushBack(l)
	s.front = l
}

// Remove takes l out of s and reports whether it was there.
// l must not be in another list.
func (s *List[T]) Remove(l *Link[T]) bool {
	if !l.Linked() {
		return false
	}
	if s.front == l {
		s.front = s.Next(l)
	}
	l.prev.next, l.next.prev = l.next, l.prev
	l.prev, l.next = nil, nil
	return true
}

// Pop removes the first link and returns its value, if there is one.
func (s *List[T]) Pop() (v T, ok bool) {
	l := s.front
	if l == nil {
		return v, false
	}
	s.Remove(l)
	return l.Value, true
}

// All yields the values in order. The list must not change meanwhile.
func (s *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for l := s.front; l != nil && yield(l.Value); l = s.Next(l) {
		}
	}
}
