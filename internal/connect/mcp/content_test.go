package mcp

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/document/documenttest"
	"ambit/internal/redact"
)

func TestADocumentInAResultIsReadAsOutsideContent(t *testing.T) {
	t.Parallel()
	masker := redact.New([]byte("key"))
	masker.Add(secret)
	memo := documenttest.Word("<p><r><t>회의록 " + secret + "</t></r></p>")
	var sent sdk.CallToolResult
	for _, blob := range []string{memo, memo[:99], memo, memo, memo} {
		sent.Content = append(sent.Content, &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///memo", Blob: []byte(blob)}})
	}
	result := convert(t.Context(), &sent, content{masker: masker})
	if strings.Count(result.Text, "회의록 [REDACTED-") != maxDocuments-1 || !strings.Contains(result.Text, "damaged") || !result.Outside {
		t.Errorf("got %+v", result)
	}
}
