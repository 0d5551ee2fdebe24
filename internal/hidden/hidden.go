// Package hidden lets this module's packages agree on a method that no other
// module can declare or call.
package hidden

// Call is the argument of such a method.
type Call struct{}
