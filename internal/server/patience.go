package server

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// stallTimeout is how long a transfer of any length may stand still.
const stallTimeout = 30 * time.Second

// patientReader reads a body for as long as it keeps coming.
type patientReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (p patientReader) Read(buffer []byte) (int, error) {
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

// patientWriter sends each write at once, for as long as the client keeps reading.
type patientWriter struct{ response http.ResponseWriter }

func (p patientWriter) Write(data []byte) (int, error) {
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
