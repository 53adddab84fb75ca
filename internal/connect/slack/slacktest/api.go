package slacktest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/connect/connecttest"
)

// call is a request to a method.
type call struct {
	url.Values
	grant connecttest.Issued
}

// method is one of the API's. needs and takes are its arguments.
type method struct {
	scope, needs, takes string
	do                  func(*Fake, call) object
}

func methods() map[string]method {
	const listing = "cursor limit types exclude_archived"
	return map[string]method{
		"oauth.v2.access":       {"", "", "client_id client_secret code code_verifier grant_type redirect_uri refresh_token", (*Fake).access},
		"auth.test":             {"", "", "", (*Fake).whoami},
		"auth.revoke":           {"", "", "token", (*Fake).revoke},
		"users.info":            {"users:read", "user", "", (*Fake).userInfo},
		"users.list":            {"users:read", "", "cursor limit", (*Fake).userList},
		"usergroups.list":       {"usergroups:read", "", "include_disabled", (*Fake).groupList},
		"users.conversations":   {"", "", listing, func(f *Fake, c call) object { return f.channelList(c, true) }},
		"conversations.list":    {"", "", listing, func(f *Fake, c call) object { return f.channelList(c, false) }},
		"conversations.info":    {"", "channel", "", inChannel("read", (*Fake).channelInfo)},
		"conversations.members": {"", "channel", "cursor limit", inChannel("read", (*Fake).members)},
		"conversations.history": {"", "channel", "cursor limit oldest latest", inChannel("history", (*Fake).history)},
		"conversations.replies": {"", "channel ts", "cursor limit", inChannel("history", (*Fake).replies)},
		"search.messages":       {"search:read", "query", "count page sort sort_dir", (*Fake).search},
		"chat.postMessage":      {"chat:write", "channel text", "thread_ts mrkdwn link_names parse unfurl_links unfurl_media", (*Fake).post},
	}
}

// Arguments lists those that the fake accepts, by method.
func Arguments() map[string][]string {
	all := map[string][]string{}
	for name, m := range methods() {
		all[name] = strings.Fields(m.needs + " " + m.takes)
	}
	return all
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name, ok := strings.CutPrefix(request.URL.Path, "/api/")
	switch {
	case request.URL.Path == "/oauth/v2/authorize":
		f.authorize(w, request)
	case !ok || request.ParseForm() != nil:
		http.NotFound(w, request)
	default:
		reply := f.answer(w.Header(), name, request)
		reply["ok"] = reply["error"] == nil
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func refuse(code string) object { return object{"error": code} }

func (f *Fake) answer(header http.Header, name string, request *http.Request) object {
	m, known := methods()[name]
	if !known {
		return refuse("unknown_method")
	}
	c := call{Values: request.Form}
	for argument := range c.Values {
		if !slices.Contains(strings.Fields(m.needs+" "+m.takes), argument) {
			return refuse("invalid_arg_name")
		}
	}
	if name == "oauth.v2.access" {
		if id, secret, basic := request.BasicAuth(); basic {
			c.Set("client_id", id)
			c.Set("client_secret", secret)
		}
	} else if code := f.authenticate(&c, cmp.Or(request.PostForm.Get("token"), strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")), name); code != "" {
		return refuse(code)
	}
	header.Set("X-OAuth-Scopes", strings.Join(c.grant.Scopes, ","))
	if refusal := c.lacks(m.scope); refusal != nil {
		return refusal
	} else if slices.ContainsFunc(strings.Fields(m.needs), func(argument string) bool { return c.Get(argument) == "" }) {
		return refuse("invalid_arguments")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return m.do(f, c)
}

// authenticate finds the call's grant, or returns the code of its refusal. Only revoking takes a refresh token.
func (f *Fake) authenticate(c *call, token, method string) (code string) {
	var live bool
	if c.grant, live = f.Issuer.Bearer(&http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}); live {
		return ""
	} else if token == "" {
		return "not_authed"
	}
	for _, c.grant = range f.Issuer.Live() {
		if c.grant.Access == token {
			return "token_expired"
		} else if c.grant.Refresh == token && method == "auth.revoke" {
			return ""
		}
	}
	return "invalid_auth"
}

func (c call) lacks(scope string) object {
	if scope == "" || slices.Contains(c.grant.Scopes, scope) {
		return nil
	}
	return object{"error": "missing_scope", "needed": scope, "provided": strings.Join(c.grant.Scopes, ",")}
}

func (c call) flag(name string, usual bool) bool {
	if value, err := strconv.ParseBool(c.Get(name)); err == nil {
		return value
	}
	return usual
}

func inChannel(access string, do func(*Fake, call, *Channel) object) func(*Fake, call) object {
	return func(f *Fake, c call) object {
		channel := f.channel(c.Get("channel"))
		if channel == nil {
			return refuse("channel_not_found")
		} else if refusal := c.lacks(scope(channel.kind(), access)); refusal != nil {
			return refusal
		}
		return do(f, c, channel)
	}
}

// page returns the part of a list that the call's cursor and limit ask for, under key.
func (f *Fake) page(c call, key string, all []any) object {
	limit, err := strconv.Atoi(cmp.Or(c.Get("limit"), "100"))
	if err != nil || limit < 1 || limit > 999 {
		return refuse("invalid_limit")
	}
	start := 0
	if c.Get("cursor") != "" {
		cursor, _ := base64.StdEncoding.DecodeString(c.Get("cursor"))
		if start, err = strconv.Atoi(strings.TrimPrefix(string(cursor), key+":")); err != nil || start < 0 || start > len(all) {
			return refuse("invalid_cursor")
		}
	}
	end, next := min(start+limit, start+f.pageSize, len(all)), ""
	if end < len(all) {
		next = base64.StdEncoding.EncodeToString([]byte(key + ":" + strconv.Itoa(end)))
	}
	reply := object{key: append([]any{}, all[start:end]...), "response_metadata": object{"next_cursor": next}}
	if key == "messages" {
		reply["has_more"] = next != ""
	}
	return reply
}
