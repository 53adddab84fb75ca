package lsp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Position counts lines from 0, and characters in UTF-16 code units.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Compare orders positions as they stand in a text.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Line, other.Line), cmp.Compare(p.Character, other.Character))
}

// Range leaves out its End.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Location is a place in a file. Path is absolute, or else a URI that names no file.
type Location struct {
	Path string
	Position
}

// Diagnostic is something that a server finds wrong with a file.
type Diagnostic struct {
	Range Range `json:"range"`
	// Severity is 1 for an error, and 0 if the server leaves that to the client.
	Severity int    `json:"severity"`
	Message  string `json:"message"`
}

// Symbol is a declaration in a file.
type Symbol struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Range is the whole declaration, and Selection its name.
	Range     Range    `json:"range"`
	Selection Range    `json:"selectionRange"`
	Children  []Symbol `json:"children"`
	// Location stands in for both ranges with a server that gives a flat list.
	Location *location `json:"location"`
}

// Kind is the protocol's SymbolKind.
type Kind int

// HasMembers is false for the kinds whose children are local to a body.
func (k Kind) HasMembers() bool {
	const method, constructor, function, variable, constant = 6, 9, 12, 13, 14
	return !slices.Contains([]Kind{method, constructor, function, variable, constant}, k)
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   Range  `json:"range"`
	NewText string `json:"newText"`
}

type location struct {
	URI   string `json:"uri"`
	Range Range  `json:"range"`
}

type document struct {
	URI string `json:"uri"`
}

type workspaceEdit struct {
	Changes         map[string][]TextEdit `json:"changes"`
	DocumentChanges []struct {
		// Kind is set where a file is to be created, renamed or deleted.
		Kind         string     `json:"kind"`
		TextDocument document   `json:"textDocument"`
		Edits        []TextEdit `json:"edits"`
	} `json:"documentChanges"`
}

// FileEvent says what has happened to a file on disk.
type FileEvent int

// The values of FileEvent are the protocol's.
const (
	Created FileEvent = iota + 1
	Changed
	Deleted
)

// object is a message's parameters.
type object = map[string]any

// oneOrMany is a result that may be null, one value or a list.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if data = bytes.TrimSpace(data); len(data) > 0 && data[0] != '[' && string(data) != "null" {
		*list = make([]T, 1)
		return json.Unmarshal(data, &(*list)[0])
	}
	return json.Unmarshal(data, (*[]T)(list))
}

// markup is a string, or an object with one as its value.
type markup string

func (m *markup) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(m)) == nil {
		return nil
	}
	return json.Unmarshal(data, &struct {
		Value *string `json:"value"`
	}{(*string)(m)})
}

func uriOf(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// pathOf decodes a URI, since servers differ in what they escape.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri
	}
	if runtime.GOOS == "windows" {
		parsed.Path = strings.TrimPrefix(parsed.Path, "/")
	}
	return filepath.FromSlash(parsed.Path)
}
