package profile

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/magpie/magpie/forkjoin/internal/inspect"
)

// Handler returns a handler that shows every live pool and executor: what each
// worker is doing and since when, whether it is computing or blocked (on Linux),
// the depths of deques and queues, the oldest queued task, steals, rejections,
// blocked submitters, and who waits for whom. Mount it at any path:
//
//	http.Handle("/debug/magpie", profile.Handler())
//
// It serves one page, which has no script and loads nothing else, and which
// reloads itself every n seconds given ?refresh=n. Given ?format=json, or an
// Accept header that begins with application/json, it serves the same as JSON.
// The page folds long lists of workers and waits, and the JSON has them whole.
//
// It changes nothing, but it does reveal task names and source paths. Restrict
// it as you would net/http/pprof.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, req *http.Request) {
	h := w.Header()
	if req.Method != http.MethodGet && req.Method != http.MethodHead {
		h.Set("Allow", "GET, HEAD")
		http.Error(w, "profile: this page is read-only", http.StatusMethodNotAllowed)
		return
	}
	v, err := parseView(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	v.State = currentState()
	body, contentType, err := v.render()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	h.Set("Content-Type", contentType)
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
	w.Write(body)
}

// A view is a state, and how it was asked for.
type view struct {
	State   *state
	JSON    bool
	Refresh uint64 // seconds; 0 means never
}

func parseView(req *http.Request) (v view, err error) {
	query := req.URL.Query()
	switch format := query.Get("format"); format {
	case "":
		v.JSON = strings.HasPrefix(req.Header.Get("Accept"), "application/json")
	case "json", "html":
		v.JSON = format == "json"
	default:
		return v, fmt.Errorf("profile: format is %q, and must be html or json", format)
	}
	if refresh := query.Get("refresh"); refresh != "" {
		if v.Refresh, err = strconv.ParseUint(refresh, 10, 16); err != nil {
			return v, fmt.Errorf("profile: refresh is %q, and must be from 0 to 65535 seconds", refresh)
		}
	}
	return v, nil
}

func (v view) render() (body []byte, contentType string, err error) {
	if v.JSON {
		body, err = json.MarshalIndent(v.State, "", "  ")
		return append(body, '\n'), "application/json", err
	}
	var buf bytes.Buffer
	err = page().Execute(&buf, v)
	return buf.Bytes(), "text/html; charset=utf-8", err
}

// age writes a sampled time with no more digits than are true.
func age(d time.Duration) string {
	switch {
	case d < 2*inspect.Round:
		return "<" + (2 * inspect.Round).String()
	case d < 10*time.Second:
		return d.Truncate(inspect.Round).String()
	}
	return d.Truncate(time.Second).String()
}

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template {
	directories := regexp.MustCompile(`^\S*/|(\s\().*/`)
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"rounded":     rounded,
		"age":         age,
		"foldWorkers": foldWorkers,
		"foldWaits":   foldWaits,
		"short":       func(site string) string { return directories.ReplaceAllString(site, "$1") },
	}).Parse(pageSource))
})
