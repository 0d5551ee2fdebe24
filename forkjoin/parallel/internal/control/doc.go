// Package control is the control flow that the algorithms of package parallel
// are written in: a [Scope] to execute in, loops ([Share], [Each]), branches
// ([Recursion], [Scope.Both]) and a [Limit] on how many of them run at once.
package control
