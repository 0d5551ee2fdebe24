// Magpievet reports a *forkjoin.Task that is used or kept outside the call that
// received it, an iter.Pull iterator that a task shares, and a task that leaves its
// thread locked. It runs alone or under go vet:
//
//	magpievet [-fix] ./...
//	go vet -vettool="$(command -v magpievet)" ./...
//
// Package [taskcheck] describes the checks, and exports them to other linters.
package main

import (
	"github.com/magpie/magpie/cmd/magpievet/taskcheck"
	"golang.org/x/tools/go/analysis/singlechecker"
)

func main() { singlechecker.Main(taskcheck.Analyzer) }
