// Package peers builds and runs the contenders that are written in other
// languages.
package peers

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/magpie/magpie/bench/internal/harness"
)

//go:embed cxx java rayon
var peerSources embed.FS

// A Peer is a program in another language, with its source in a directory here.
//
// Run with the argument "version", it prints its library's version. Run with a
// job, a size, a worker count and any further numbers that the job takes, it
// makes its input. Then, for each line that it reads, it does the job once and
// prints the nanoseconds and the result.
type Peer struct {
	Name     string
	dir      string          // of its source
	get      string          // how to install what it needs
	compiler []string        // prints the compiler's version
	build    func() []string // builds it, in a copy of dir
	command  func(dir string) []string
	env      []string      // settings that the user's own override
	linger   time.Duration // how long its threads spin after a job, which must not slow the next contender

	once    sync.Once
	program program
	err     error
}

// switchVar, set to "off", leaves out every peer.
const switchVar = "MAGPIE_BENCH_PEERS"

func off() bool { return os.Getenv(switchVar) == "off" }

// A program is a built peer.
type program struct {
	command []string
	version string
}

// built builds the peer unless the cache has it. Any error is a harness.ErrMissing.
func (p *Peer) built() (program, error) {
	p.once.Do(func() {
		if p.program, p.err = p.compile(); p.err != nil {
			p.err = fmt.Errorf("%s is %w. To get it, %s.\n\t%s",
				p.Name, harness.ErrMissing, p.get, strings.ReplaceAll(p.err.Error(), "\n", "\n\t"))
		}
	})
	return p.program, p.err
}

func (p *Peer) compile() (program, error) {
	if off() {
		return program{}, errors.New(switchVar + " is off")
	}
	compiler, err := output("", p.compiler)
	if err != nil {
		return program{}, err
	}
	compiler, _, _ = strings.Cut(compiler, "\n")
	source, err := fs.Sub(peerSources, p.dir)
	if err != nil {
		return program{}, err
	}
	key, err := fingerprint(source, fmt.Sprint(compiler, p.build()))
	if err != nil {
		return program{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return program{}, err
	}
	dir := filepath.Join(cache, "magpie-bench", p.dir+"-"+key)
	if _, err := os.Stat(dir); err != nil {
		if err := buildInto(dir, source, p.build()); err != nil {
			return program{}, err
		}
	}
	command := slices.Clip(p.command(dir))
	version, err := output("", append(command, "version"))
	return program{command, version + ", " + compiler}, err
}

// fingerprint is a short hash of the files in source, and of settings.
func fingerprint(source fs.FS, settings string) (string, error) {
	h := sha256.New()
	fmt.Fprintln(h, settings)
	err := fs.WalkDir(source, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		text, err := fs.ReadFile(source, path)
		fmt.Fprintf(h, "%q %q\n", path, text)
		return err
	})
	return fmt.Sprintf("%.8x", h.Sum(nil)), err
}

// buildInto builds beside dir and then renames, so that dir is never half built.
func buildInto(dir string, source fs.FS, build []string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	tmp, err := os.MkdirTemp(filepath.Dir(dir), "building-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tmp)
	if err := os.CopyFS(tmp, source); err != nil {
		return err
	}
	if _, err := output(tmp, build); err != nil {
		return err
	}
	if err := os.Rename(tmp, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another process built it meanwhile
}

// output runs a command in dir, and returns what it prints.
func output(dir string, command []string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", command[0], err, out)))
	}
	return strings.TrimSpace(string(out)), nil
}

// Contender enters the peer for one of its jobs. One process serves all the
// rounds, so that its threads and any JIT compiler are warm.
func (p *Peer) Contender(job string, size int, want func() uint64, more ...int) harness.Contender {
	return harness.Contender{Name: p.Name, Start: func(e *harness.Env) (harness.Sample, error) {
		b, err := p.built()
		if err != nil {
			return nil, err
		}
		args := append(b.command[1:], job, strconv.Itoa(size), strconv.Itoa(e.Workers))
		for _, n := range more {
			args = append(args, strconv.Itoa(n))
		}
		cmd := exec.Command(b.command[0], args...)
		cmd.Stderr = os.Stderr
		cmd.Env = append(slices.Clip(p.env), os.Environ()...)
		requests, err := cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
		stdout, err := cmd.StdoutPipe()
		if err != nil {
			return nil, err
		}
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		e.Cleanup(func() error { return errors.Join(requests.Close(), cmd.Wait()) })

		replies, result := bufio.NewReader(stdout), want()
		return func() (ns float64, err error) {
			if _, err := fmt.Fprintln(requests); err != nil {
				return 0, err
			}
			var got uint64
			if _, err := fmt.Fscanln(replies, &ns, &got); err != nil {
				return 0, fmt.Errorf("reading the peer's reply: %w", err)
			}
			time.Sleep(p.linger)
			return ns, harness.Expect(got, result)
		}, nil
	}}
}
