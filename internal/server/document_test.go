package server

import (
	"bytes"
	"flag"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "write web/openapi.json anew")

func TestCommittedDocumentIsFresh(t *testing.T) {
	t.Parallel()
	const path = "../../web/openapi.json"
	document := newRouter(&Server{}).document()
	if *update {
		if err := os.WriteFile(path, document, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	committed, err := os.ReadFile(path)
	if !bytes.Equal(bytes.ReplaceAll(committed, []byte("\r\n"), []byte("\n")), document) {
		t.Errorf("web/openapi.json is stale (%v); run: go test ./internal/server -run Fresh -update", err)
	}
}
