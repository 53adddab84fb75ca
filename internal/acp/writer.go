package acp

import (
	"bytes"
	"io"
	"sync"
)

// editorWriter is the way to the editor. An editor drops updates for a session whose id it
// has not been given, and the SDK has no hook for after a response.
type editorWriter struct {
	to      io.Writer
	waiting sync.Map
}

// after runs do once a message that holds id has been written.
func (o *editorWriter) after(id string, do func()) { o.waiting.Store(id, do) }

func (o *editorWriter) Write(message []byte) (int, error) {
	n, err := o.to.Write(message)
	o.waiting.Range(func(id, do any) bool {
		if bytes.Contains(message, []byte(id.(string))) {
			o.waiting.Delete(id)
			go do.(func())()
		}
		return true
	})
	return n, err
}
