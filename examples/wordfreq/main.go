// Wordfreq counts the words of text files in parallel, and ranks them.
//
// Usage:
//
//	go run -C examples/wordfreq . [-top n] [FILE...]
//
// It is a module of its own, so a relative path starts at its folder.
// With no file, it reads standard input. Files must be UTF-8. A word is a run of
// letters, digits and combining marks, with any apostrophes inside it, and is
// counted in lower case, composed (NFC), and without invisible characters such as
// soft hyphens. Memory grows with the vocabulary, not with the files.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
)

func main() {
	top := flag.Int("top", 20, "show the `n` commonest words; 0 shows all")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: wordfreq [-top n] [FILE...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(context.Background(), os.Stdout, os.Stdin, flag.Args(), *top); err != nil {
		fmt.Fprintln(os.Stderr, "wordfreq:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, stdin io.Reader, paths []string, top int) error {
	if top < 0 {
		return fmt.Errorf("-top is %d, and must be 0 or more", top)
	}
	counts, err := count(ctx, chunks(stdin, paths))
	if err != nil {
		return err
	}
	ranking, err := rank(ctx, counts)
	if err != nil {
		return err
	}

	w := bufio.NewWriter(out)
	var total int64
	for i, e := range ranking {
		if total += e.count; top == 0 || i < top {
			fmt.Fprintf(w, "%9d  %s\n", e.count, e.word)
		}
	}
	fmt.Fprintf(w, "%9d  words in all, %d distinct\n", total, len(ranking))
	return w.Flush()
}
