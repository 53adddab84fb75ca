package mcp

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/document"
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

func TestATextThatOnlyBeginsLikeAPDFIsShownAsText(t *testing.T) {
	t.Parallel()
	masker := redact.New([]byte("key"))
	masker.Add(secret)
	note := &sdk.ResourceContents{URI: "file:///note", Blob: []byte("%PDF- is how such files begin. " + secret)}
	c := content{masker: masker, reader: document.NewReader(t.TempDir())}
	result := convert(t.Context(), &sdk.CallToolResult{Content: []sdk.Content{&sdk.EmbeddedResource{Resource: note}}}, c)
	if !strings.Contains(result.Text, "is how such files begin. [REDACTED-") {
		t.Errorf("got %+v", result)
	}
}
