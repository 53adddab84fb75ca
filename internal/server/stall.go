package server

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// stallTimeout is how long a transfer of any length may stand still.
const stallTimeout = 30 * time.Second

// stallReader reads a body for as long as it keeps coming.
type stallReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (p stallReader) Read(buffer []byte) (int, error) {
	if err := p.control.SetReadDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	count, err := p.body.Read(buffer)
	if errors.Is(err, io.EOF) {
		// The work on a long body may take long too.
		_, _ = p.control.SetReadDeadline(time.Time{}), p.control.SetWriteDeadline(time.Time{})
	}
	return count, err
}

// stallWriter sends each write at once, for as long as the client keeps reading.
type stallWriter struct{ response http.ResponseWriter }

func (p stallWriter) Write(data []byte) (int, error) {
	control := http.NewResponseController(p.response)
	if err := control.SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	written, err := p.response.Write(data)
	if err != nil {
		return written, err
	}
	return written, control.Flush()
}
