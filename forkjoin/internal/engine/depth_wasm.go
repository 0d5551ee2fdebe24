package engine

// maxDepth is less here, where Go's calls also use the host's stack, of about a megabyte.
const maxDepth = 300
