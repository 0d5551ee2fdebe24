package compress

import "io"

func Serial(w io.Writer, r io.Reader) error {
	for data, err := range blocks(r) {
		if err == nil {
			data, err = member(data)
		}
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
