//go:build !wasm

package engine

// maxDepth is how many tasks may wait for one another on a stack before the next goes
// to a stand-in. It keeps a stack well under Go's limit, at which the process dies.
const maxDepth = 30_000
