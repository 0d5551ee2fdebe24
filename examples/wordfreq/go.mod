module github.com/magpie/magpie/examples/wordfreq

go 1.26.0

require (
	github.com/magpie/magpie v0.0.0
	github.com/stretchr/testify v1.8.0
	golang.org/x/text v0.44.0
)

require (
	github.com/davecgh/go-spew v1.1.1 // indirect
	github.com/pmezard/go-difflib v1.0.0 // indirect
	golang.org/x/sys v0.1.0 // indirect
	gopkg.in/yaml.v3 v3.0.1 // indirect
)

replace github.com/magpie/magpie => ../..
