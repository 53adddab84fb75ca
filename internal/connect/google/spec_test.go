package google_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/google/googletest"
)

// schema is a type or a parameter in a discovery document.
type schema struct {
	Ref                          string `json:"$ref"`
	Type, Format, Location       string
	Minimum, Maximum             string
	Enum                         []string
	Required, Repeated, ReadOnly bool
	Properties                   map[string]*schema
	Items, AdditionalProperties  *schema
}

type method struct {
	ID, Path, HTTPMethod  string
	Parameters            map[string]*schema
	Request, Response     *schema
	Scopes                []string
	SupportsMediaDownload bool
}

type resource struct {
	Methods   map[string]method
	Resources map[string]resource
}

type document struct {
	resource
	BaseURL             string
	Parameters, Schemas map[string]*schema
}

// parsed holds the documents by path, since all tests need the same.
var parsed sync.Map

type specs []*document

func loadSpecs(t *testing.T) (all specs) {
	t.Helper()
	for _, name := range []string{"gmail.json", "calendar.json", "drive.json", "oauth2.json"} {
		path := connecttest.Fetched(t, name)
		load, _ := parsed.LoadOrStore(path, sync.OnceValues(func() (d *document, _ error) {
			text, err := os.ReadFile(path)
			return d, errors.Join(err, json.Unmarshal(text, &d))
		}))
		d, err := load.(func() (*document, error))()
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, d)
	}
	return all
}

// checking serves the fake, and fails the test for each exchange with an API that its document does not allow.
func (s specs) checking(t *testing.T, fake *googletest.Fake) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		grant, _ := fake.Issuer.Bearer(request)
		reply := httptest.NewRecorder()
		fake.ServeHTTP(reply, request)
		if request.Host != "accounts.google.com" && request.Host != "oauth2.googleapis.com" {
			if err := s.check(request, body, grant.Scopes, reply.Code, reply.Body.Bytes()); err != nil {
				t.Errorf("%s %s: %v", request.Method, request.URL, err)
			}
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}
}

func (r resource) find(verb, path string) (method, bool) {
	for _, m := range r.Methods {
		if m.HTTPMethod == verb && slices.EqualFunc(strings.Split(m.Path, "/"), strings.Split(path, "/"), func(want, got string) bool {
			return want == got || want[0] == '{' && got != ""
		}) {
			return m, true
		}
	}
	for _, inner := range r.Resources {
		if m, found := inner.find(verb, path); found {
			return m, true
		}
	}
	return method{}, false
}

func (s specs) check(request *http.Request, body []byte, scopes []string, status int, reply []byte) error {
	for _, d := range s {
		path, within := strings.CutPrefix("https://"+request.Host+request.URL.EscapedPath(), d.BaseURL)
		if m, found := d.find(request.Method, path); within && found {
			return errors.Join(d.checkRequest(m, request, body), d.checkReply(m, request, scopes, status, reply))
		}
	}
	return errors.New("no such method")
}

func (d *document) checkRequest(m method, request *http.Request, body []byte) (err error) {
	query, known := request.URL.Query(), maps.Clone(d.Parameters)
	maps.Copy(known, m.Parameters)
	for name, p := range known {
		if p.Required && p.Location == "query" && !query.Has(name) {
			return fmt.Errorf("the parameter %s is missing", name)
		}
	}
	for name, values := range query {
		p := known[name]
		if p == nil || p.Location != "query" || len(values) > 1 && !p.Repeated {
			return fmt.Errorf("no such parameter: %s", name)
		}
		for _, text := range values {
			var value any = text
			if p.Type != "string" {
				_ = json.Unmarshal([]byte(text), &value) // else it stays a string, and is refused
			}
			err = errors.Join(err, d.checkValue(name, p, value, true))
		}
	}
	return errors.Join(err, d.checkMask(m.Response, googletest.ParseMask(query.Get("fields"))), d.checkBody("request", m.Request, body))
}

func (d *document) checkReply(m method, request *http.Request, scopes []string, status int, reply []byte) error {
	allowed := slices.ContainsFunc(scopes, func(scope string) bool { return slices.Contains(m.Scopes, scope) })
	switch {
	case status/100 == 2 && !allowed:
		return fmt.Errorf("the scopes %v do not allow %s", scopes, m.ID)
	case allowed && bytes.Contains(reply, []byte("insufficientPermissions")):
		return fmt.Errorf("the scopes %v do allow %s", scopes, m.ID)
	case status/100 != 2, m.SupportsMediaDownload && (m.Response == nil || request.URL.Query().Get("alt") == "media"):
		return nil // the documents describe neither errors nor media
	}
	return d.checkBody("reply", m.Response, reply)
}

func (d *document) resolve(s *schema) *schema {
	if s.Ref != "" {
		return d.Schemas[s.Ref]
	}
	return s
}

func (d *document) checkMask(s *schema, mask googletest.Mask) (err error) {
	for name, inner := range mask {
		if s = d.resolve(s); s.Items != nil {
			s = d.resolve(s.Items)
		}
		if s.Properties[name] == nil {
			return fmt.Errorf("fields names no such field: %s", name)
		}
		err = errors.Join(err, d.checkMask(s.Properties[name], inner))
	}
	return err
}

func (d *document) checkBody(side string, s *schema, body []byte) error {
	var value any
	if s == nil && len(body) == 0 {
		return nil
	} else if s == nil || json.Unmarshal(body, &value) != nil {
		return fmt.Errorf("the %s has the wrong kind of body", side)
	}
	return d.checkValue(side, s, value, side == "request")
}

func (d *document) checkValue(at string, s *schema, value any, ours bool) (err error) {
	if s == nil || ours && s.ReadOnly {
		return fmt.Errorf("%s is no such field", at)
	}
	var fits bool
	switch s = d.resolve(s); value := value.(type) {
	case nil:
		fits = ours // it clears a field
	case bool:
		fits = s.Type == "boolean"
	case float64:
		low, lowErr := strconv.ParseFloat(s.Minimum, 64)
		high, highErr := strconv.ParseFloat(s.Maximum, 64)
		fits = (s.Type == "number" || s.Type == "integer" && value == float64(int64(value))) && (lowErr != nil || value >= low) && (highErr != nil || value <= high)
	case string:
		fits = s.Type == "string" && (s.Enum == nil || slices.Contains(s.Enum, value)) && hasFormat(value, s.Format)
	case []any:
		fits = s.Type == "array"
		for _, item := range value {
			err = errors.Join(err, d.checkValue(at+"[]", s.Items, item, ours))
		}
	case map[string]any:
		fits = s.Type == "object"
		for name, member := range value {
			inner, named := s.Properties[name]
			if !named {
				inner = s.AdditionalProperties
			}
			err = errors.Join(err, d.checkValue(at+"."+name, inner, member, ours))
		}
	}
	if !fits {
		return fmt.Errorf("%s does not fit its type", at)
	}
	return err
}

func hasFormat(text, format string) bool {
	var err error
	switch format {
	case "date":
		_, err = time.Parse(time.DateOnly, text)
	case "date-time":
		_, err = time.Parse(time.RFC3339, text)
	case "int64", "uint64":
		_, err = strconv.ParseInt(text, 10, 64)
	case "byte":
		_, err = base64.URLEncoding.DecodeString(text)
	}
	return err == nil
}

func TestTheValidatorRejectsWhatTheDocumentsDoNotAllow(t *testing.T) {
	t.Parallel()
	const (
		mails  = "https://gmail.googleapis.com/gmail/v1/users/me/messages"
		events = "https://www.googleapis.com/calendar/v3/calendars/primary/events"
		files  = "https://www.googleapis.com/drive/v3/files"
	)
	all, p := loadSpecs(t), googletest.ScopePrefix
	scopes := []string{p + "gmail.readonly", p + "calendar.events", p + "drive.readonly"}
	for _, c := range []struct{ verb, url, body, reply, want string }{
		{"GET", mails + "?maxResults=5", "", `{"messages":[{"id":"1"}]}`, "<nil>"},
		{"GET", mails + "z", "", "{}", "no such method"},
		{"PUT", mails, "", "{}", "no such method"},
		{"GET", mails + "?limit=5", "", "{}", "no such parameter"},
		{"GET", mails + "?maxResults=few", "", "{}", "maxResults does not fit"},
		{"GET", mails + "/1?format=text", "", "{}", "format does not fit"},
		{"GET", mails + "/1", "", `{"internalDate":5}`, "reply.internalDate does not fit"},
		{"GET", mails, "", `{"messages":[{"subject":"x"}]}`, "reply.messages[].subject is no such field"},
		{"GET", mails, "{}", "{}", "wrong kind of body"},
		{"POST", mails + "/send", `{"raw":"a b"}`, "{}", "request.raw does not fit"},
		{"POST", mails + "/send", `{"raw":"YQ=="}`, "{}", "do not allow gmail.users.messages.send"},
		{"POST", events, `{"start":{"dateTime":"2026-03-09T10:00"}}`, "{}", "request.start.dateTime does not fit"},
		{"GET", files + "?pageSize=1001", "", "{}", "pageSize does not fit"},
		{"GET", files + "?fields=files(id,title)", "", "{}", "no such field: title"},
		{"GET", files + "/1/export", "", "text", "mimeType is missing"},
	} {
		err := all.check(httptest.NewRequest(c.verb, c.url, nil), []byte(c.body), scopes, http.StatusOK, []byte(c.reply))
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %s: got %v, want %s", c.verb, c.url, err, c.want)
		}
	}
}
