module github.com/magpie/magpie

go 1.26.0

// Each version becomes every user's minimum, so these are old on purpose.
require (
	github.com/anishathalye/porcupine v0.1.4
	github.com/google/pprof v0.0.0-20210407192527-94a9f03dee38
	github.com/stretchr/testify v1.8.0
	go.uber.org/goleak v1.3.0
	golang.org/x/sys v0.1.0
)

require (
	github.com/davecgh/go-spew v1.1.1 // indirect
	github.com/kr/text v0.1.0 // indirect
	github.com/pmezard/go-difflib v1.0.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)
