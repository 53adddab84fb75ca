package tool_test

import (
	"context"
	"strings"
	"testing"

	"ambit/internal/tool"
)

type sample struct {
	Path  string   `json:"path" jsonschema:"a file"`
	Limit int      `json:"limit,omitempty"`
	Tags  []string `json:"tags,omitempty"`
}

func sampleTool(got *sample) *tool.Tool {
	return tool.New(tool.Spec{Name: "sample"}, func(_ context.Context, in sample) (*tool.Action, error) {
		*got = in
		return &tool.Action{}, nil
	})
}

func TestSchemaComesFromTheInputType(t *testing.T) {
	schema := string(sampleTool(new(sample)).Schema)
	for _, want := range []string{`"required":["path"]`, `"description":"a file"`, `"tags":{"type":"array"`} {
		if !strings.Contains(schema, want) {
			t.Errorf("schema %s lacks %s", schema, want)
		}
	}
}

func TestNullsAndWholeFloatsAreAccepted(t *testing.T) {
	var got sample
	if _, err := sampleTool(&got).Prepare(t.Context(), `{"path":"a","limit":10.0,"tags":null}`); err != nil {
		t.Fatal(err)
	}
	if got.Path != "a" || got.Limit != 10 || got.Tags != nil {
		t.Errorf("got %+v", got)
	}
}

func TestNullStaysWhereAnyValueCanGo(t *testing.T) {
	type input struct {
		Values map[string]any    `json:"values"`
		Texts  map[string]string `json:"texts"`
	}
	var got input
	set := tool.New(tool.Spec{}, func(_ context.Context, in input) (*tool.Action, error) {
		got = in
		return &tool.Action{}, nil
	})
	if _, err := set.Prepare(t.Context(), `{"values":{"a":null},"texts":{"a":null}}`); err != nil || len(got.Values) != 1 || len(got.Texts) != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestJSONInAStringIsAcceptedOnlyWhereNoStringCanGo(t *testing.T) {
	var got sample
	if _, err := sampleTool(&got).Prepare(t.Context(), `{"path":"[1]","limit":"10","tags":"[\"true\"]"}`); err != nil {
		t.Fatal(err)
	}
	if got.Path != "[1]" || got.Limit != 10 || len(got.Tags) != 1 || got.Tags[0] != "true" {
		t.Errorf("got %+v", got)
	}
}

func TestARefusalDoesNotRepeatALongValue(t *testing.T) {
	_, err := sampleTool(new(sample)).Prepare(t.Context(), `{"path":"a","tags":"`+strings.Repeat("x", 9000)+`"}`)
	if err == nil || len(err.Error()) > 500 || !strings.Contains(err.Error(), `want "array"`) {
		t.Errorf("got %v", err)
	}
}

func TestBadArgumentsAreRefusedWithTheRightShape(t *testing.T) {
	for _, arguments := range []string{``, `null`, `[]`, `{"path":`, `{"path":1}`, `{"path":"a","other":1}`, `{"path":"a","limit":1.5}`, `{"path":"a"}{}`, `{"path":"a","limit":"ten"}`, `{"path":"a","tags":"[\"a\""}`} {
		_, err := sampleTool(new(sample)).Prepare(t.Context(), arguments)
		if err == nil || !strings.Contains(err.Error(), "{path: string, limit?: integer, tags?: [string]}") {
			t.Errorf("%q: got %v", arguments, err)
		}
	}
}
