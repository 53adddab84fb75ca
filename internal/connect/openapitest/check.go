package openapitest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Exchange is a request and its reply. Path is escaped, and starts as the document's paths do.
type Exchange struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	Body         []byte
	Status       int
	Reply        []byte
}

// Guard returns the fake, which now fails the test at any exchange that breaks the document.
// route returns a request's path in the document's terms, or nothing for one that is outside it.
func (s *Spec) Guard(t testing.TB, fake http.Handler, route func(*http.Request) string) http.Handler {
	t.Helper()
	s.load(t)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()
		fake.ServeHTTP(reply, request)
		if path := route(request); path != "" {
			if err := s.Check(t, Exchange{request.Method, path, request.URL.Query(), request.Header, body, reply.Code, reply.Body.Bytes()}); err != nil {
				t.Errorf("%s %s breaks %s: %.1500s", request.Method, path, s.File, err)
			}
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
}

// Check returns what is wrong with an exchange. Documents list few of an operation's failures, so others pass.
func (s *Spec) Check(t testing.TB, e Exchange) error {
	t.Helper()
	s.load(t)
	operation := s.operation(e.Method, e.Path)
	if !operation.Exists() {
		return errors.New("there is no such operation")
	}
	if err := errors.Join(s.checkParameters(operation, e), s.checkBody(s.follow(operation.Get("requestBody")), e.Body)); err != nil {
		return err
	}
	response := s.follow(operation.Get("responses." + strconv.Itoa(e.Status)))
	if !response.Exists() && e.Status/100 == 2 {
		return fmt.Errorf("the operation does not answer %d", e.Status)
	} else if schema := jsonSchema(response); schema.Exists() {
		if err := s.validate(schema, e.Reply); err != nil {
			return fmt.Errorf("the reply: %w", err)
		}
	}
	return nil
}

func jsonSchema(message gjson.Result) gjson.Result {
	return message.Get("content.application/json.schema")
}

// operation finds the first one whose template fits the path.
func (s *Spec) operation(method, path string) (none gjson.Result) {
	segments := strings.Split(path, "/")
	for _, item := range s.paths {
		if slices.EqualFunc(item.segments, segments, func(want, got string) bool { return want == got || got != "" && strings.HasPrefix(want, "{") }) {
			if operation := item.operations.Get(strings.ToLower(method)); operation.Exists() {
				return operation
			}
		}
	}
	return none
}

func (s *Spec) checkParameters(operation gjson.Result, e Exchange) error {
	unknown := maps.Clone(e.Query)
	for _, parameter := range operation.Get("parameters").Array() {
		parameter = s.follow(parameter)
		name, schema := parameter.Get("name").Str, s.follow(parameter.Get("schema"))
		values := e.Query[name]
		switch parameter.Get("in").Str {
		case "query":
			delete(unknown, name)
		case "header":
			values = e.Header.Values(name)
		default:
			continue
		}
		if len(values) == 0 && parameter.Get("required").Bool() {
			return fmt.Errorf("the parameter %s is missing", name)
		}
		for _, value := range values {
			text := []byte(value)
			if schema.Get("type").Str == "string" {
				text = gjson.AppendJSONString(nil, value)
			}
			if err := s.validate(schema, text); err != nil {
				return fmt.Errorf("the parameter %s: %w", name, err)
			}
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("there is no parameter %s", slices.Sorted(maps.Keys(unknown)))
	}
	return nil
}

func (s *Spec) checkBody(described gjson.Result, body []byte) error {
	schema := s.follow(jsonSchema(described))
	if len(body) == 0 && !described.Get("required").Bool() {
		return nil
	} else if !schema.Exists() {
		return errors.New("the operation takes no body")
	}
	members := schema.Get("properties").Map()
	for name := range gjson.ParseBytes(body).Map() {
		if !members[name].Exists() && !slices.Contains(s.Newer, name) {
			return fmt.Errorf("the body has no member %s", name)
		}
	}
	if err := s.validate(schema, body); err != nil {
		return fmt.Errorf("the body: %w", err)
	}
	return nil
}
