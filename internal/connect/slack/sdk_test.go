package slack_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/tidwall/gjson"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/slack/slacktest"
)

// sdk is the folder with the types of npm's @slack/web-api.
type sdk string

// declarations returns the text of each type in the files, by name, without comments.
func (s sdk) declarations(files ...string) (map[string]string, error) {
	all, name := map[string]string{}, ""
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(string(s), file+".d.ts"))
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(strings.TrimPrefix(line, "export "))
			if len(words) > 1 && line[0] != ' ' && (words[0] == "type" || words[0] == "interface") {
				name = words[1]
			}
			if len(words) > 0 && !strings.ContainsAny(words[0][:1], "/*") && words[0] != "import" {
				all[name] += line
			}
		}
	}
	return all, nil
}

// typeName turns chat.postMessage into ChatPostMessage.
func typeName(method string) (name string) {
	for part := range strings.SplitSeq(method, ".") {
		name += strings.ToUpper(part[:1]) + part[1:]
	}
	return name
}

// arguments lists the fields of a method's type, and of all that it extends.
func (s sdk) arguments(method string) (fields []string, _ error) {
	family, _, _ := strings.Cut(method, ".")
	all, err := s.declarations("request/common", "request/"+family)
	field := regexp.MustCompile(`(?m)^ +(\w+)\??:.*$`)
	names := []string{strings.Replace(typeName(method), "Oauth", "OAuth", 1) + "Arguments"}
	for i := 0; i < len(names); i++ {
		for _, found := range field.FindAllStringSubmatch(all[names[i]], -1) {
			fields = append(fields, found[1])
		}
		for word := range strings.FieldsFuncSeq(field.ReplaceAllString(all[names[i]], ""), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !slices.Contains(names, word) {
				names = append(names, word)
			}
		}
	}
	return fields, err
}

// checkReply says where a reply departs from its method's type.
func (s sdk) checkReply(method, body string) error {
	name := typeName(method) + "Response"
	all, err := s.declarations("response/" + name)
	if err != nil {
		return err
	}
	// The types were made from samples, which had no direct conversation and did not revoke.
	documented := []string{"conversations.info.channel.user", "auth.revoke.revoked"}
	var check func(path, kind string, value gjson.Result) error
	check = func(path, kind string, value gjson.Result) (err error) {
		element, list := strings.CutSuffix(kind, "[]")
		switch {
		case slices.Contains(documented, path), kind == "string" && value.Type == gjson.String, kind == "number" && value.Type == gjson.Number, kind == "boolean" && value.IsBool():
		case strings.Contains(path, ".blocks"): // whose type is a union
		case list && value.IsArray():
			for _, entry := range value.Array() {
				err = errors.Join(err, check(path, element, entry))
			}
		case kind != "" && all[kind] != "" && value.IsObject():
			for key, entry := range value.Map() {
				_, declared, _ := strings.Cut(all[kind], " "+key+"?: ")
				declared, _, _ = strings.Cut(declared, ";")
				err = errors.Join(err, check(path+"."+key, declared, entry))
			}
		default:
			return fmt.Errorf("%s is %s, but the SDK has %q", path, value.Raw, kind)
		}
		return err
	}
	return check(method, name, gjson.Parse(body))
}

// checked holds each reply of the fake to the SDK.
func checked(t *testing.T, fake http.Handler) http.Handler {
	types := sdk(connecttest.Fetched(t, "slack"))
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		method, api := strings.CutPrefix(request.URL.Path, "/api/")
		if !api {
			fake.ServeHTTP(w, request)
			return
		}
		reply := httptest.NewRecorder()
		fake.ServeHTTP(reply, request)
		if err := types.checkReply(method, reply.Body.String()); err != nil {
			t.Error(err)
		} else if code := gjson.Get(reply.Body.String(), "error").Str; strings.HasPrefix(code, "invalid_arg") {
			t.Errorf("%s was called with %v: %s", method, request.Form, code)
		}
		connecttest.Answer(reply.Code, reply.Body.String(), "X-OAuth-Scopes", reply.Header().Get("X-OAuth-Scopes"))(w, request, nil)
	})
}

func TestTheFakeTakesOnlyArgumentsThatTheSDKKnows(t *testing.T) {
	t.Parallel()
	types := sdk(connecttest.Fetched(t, "slack"))
	for method, taken := range slacktest.Arguments() {
		known, err := types.arguments(method)
		if err != nil || len(known) == 0 || slices.Contains(known, "invitee") {
			t.Errorf("%s has the arguments %v: %v", method, known, err)
		}
		for _, argument := range taken {
			if !slices.Contains(known, argument) {
				t.Errorf("%s has no argument %s, only %v", method, argument, known)
			}
		}
	}
	if known, _ := types.arguments("conversations.history"); slices.Contains(known, "ts") {
		t.Errorf("one method has another's arguments: %v", known)
	}
}

func TestTheFakeRefusesAnUnknownArgument(t *testing.T) {
	t.Parallel()
	fake, reply := slacktest.New(), httptest.NewRecorder()
	request := httptest.NewRequest(http.MethodPost, "/api/users.list?page=2", nil)
	request.Header.Set("Authorization", "Bearer "+fake.Token())
	if fake.ServeHTTP(reply, request); gjson.Get(reply.Body.String(), "error").Str != "invalid_arg_name" {
		t.Errorf("the reply is %s", reply.Body)
	}
}

func TestAReplyThatDepartsFromTheSDKIsNoticed(t *testing.T) {
	t.Parallel()
	types := sdk(connecttest.Fetched(t, "slack"))
	for body, good := range map[string]bool{
		`{"ok":true,"messages":[{"ts":"1.2"}]}`: true, `{"messages":[{"ts":1.2}]}`: false, `{"messages":[{"body":"x"}]}`: false, `{"messages":{}}`: false,
	} {
		if err := types.checkReply("conversations.history", body); (err == nil) != good {
			t.Errorf("%s: %v", body, err)
		}
	}
}
