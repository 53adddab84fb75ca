package wire

import (
	"fmt"
	"strings"
	"testing"
)

func TestSchemasAreMadePortable(t *testing.T) {
	t.Parallel()
	root := func(properties string) string { return `{"properties":{` + properties + `},"type":"object"}` }
	const ordered = `{"type":"object","properties":{"path":{"type":"string"},"$ref":{"default":{"type":"array"}},"content":true}}`
	for schema, want := range map[string]string{
		ordered: ordered,
		`null`:  root(``),
		`{"properties":{"a":{"type":["null","array"]}}}`:                                                              root(`"a":{"items":{},"type":["null","array"]}`),
		`{"properties":{"a":{"$ref":"#/definitions/x~1y","title":"A"}},"definitions":{"x/y":{"type":"string"}}}`:      root(`"a":{"title":"A","type":"string"}`),
		`{"$ref":"#/$defs/N","$defs":{"N":{"properties":{"next":{"$ref":"#/$defs/N"}}}}}`:                             root(`"next":{}`),
		`{"oneOf":[{"properties":{"k":{"const":1}}},{"properties":{"k":{"const":2},"b":{"$ref":"#/x/0"}}}],"x":[{}]}`: `{"properties":{"b":{},"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object","x":[{}]}`,
	} {
		if got, err := portableSchema([]byte(schema)); string(got) != want {
			t.Errorf("%s\ngave %s, %v\nwant %s", schema, got, err, want)
		}
	}
}

func TestSchemasThatCannotBeSentSayWhy(t *testing.T) {
	t.Parallel()
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, `"%d":{"anyOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	for schema, phrase := range map[string]string{
		`[`:                    "not a JSON object",
		`{"type":"string"}`:    "not an object",
		`{"$ref":"#/$defs/x"}`: "does not contain",
		`{"$ref":"#/$defs/0","$defs":{` + doubling.String() + `"60":{}}}`: "more than 5000 parts",
	} {
		if _, err := portableSchema([]byte(schema)); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%.40s: error = %v", schema, err)
		}
	}
}
