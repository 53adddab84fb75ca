package recall

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/policy"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// past is a store of earlier conversations, and a conversation that recalls them.
type past struct {
	testing.TB
	Config
}

func newPast(t testing.TB, workspace string) *past {
	s, err := store.Open(t.Context(), t.TempDir())
	p := &past{t, Config{Store: s, Masker: redact.New(nil), Scope: store.Scope{Workspace: workspace}, Hosted: func() bool { return true }}}
	p.must(err)
	t.Cleanup(func() { s.Close() })
	for _, dir := range []string{"/a", "/b"} {
		p.must(s.SaveTrust(t.Context(), store.Trust{Workspace: dir, Approval: "ask"}))
	}
	return p
}

func (p *past) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func user(text string) event.Payload { return &event.UserMessage{Text: text} }

func answer(text string) event.Payload {
	return &event.Reply{Message: &llm.Message{Role: llm.Assistant, Parts: []llm.Part{llm.Text(text)}}}
}

func runAt(url string) event.Payload {
	return &event.RunStarted{ModelChoice: event.ModelChoice{Provider: "p", BaseURL: url}}
}

// had saves a conversation, and returns its events after the start of its run.
func (p *past) had(workspace string, payloads ...event.Payload) []event.Event {
	c := store.NewConversation(workspace)
	c.Title = "A talk"
	return p.add(c, append([]event.Payload{runAt("https://models.example")}, payloads...)...)[1:]
}

func (p *past) add(c store.Conversation, payloads ...event.Payload) (events []event.Event) {
	for _, data := range payloads {
		events = append(events, event.Event{Conversation: c.ID, Time: time.Now(), Data: data})
	}
	p.must(p.Store.Append(p.Context(), c, events))
	return events
}

func (p *past) try(query string) (tool.Result, error) {
	arguments, _ := json.Marshal(input{query})
	action, err := New(p.Config).Prepare(p.Context(), string(arguments))
	p.must(err)
	return action.Run(p.Context(), tool.Invocation{})
}

// recalls checks that the result holds each text, or lacks one that starts with "!".
func (p *past) recalls(query string, texts ...string) tool.Result {
	p.Helper()
	result, err := p.try(query)
	p.must(err)
	for _, text := range texts {
		if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(result.Text, text) == unwanted {
			p.Errorf("%q: wanted %q: %v, in:\n%s", query, text, !unwanted, result.Text)
		}
	}
	return result
}

func TestAMatchComesWithItsAnswerAndALink(t *testing.T) {
	t.Parallel()
	p := newPast(t, "")
	talk := p.had("", user("Which database do we take?"), answer(""), answer("SQLite, for its single file."), user("Thanks"))
	p.had("", user("배포 일정을 정하자"), answer("금요일로 결정했습니다."))
	p.recalls("database", "SQLite", Link(talk[0].Conversation, talk[0].Seq), "!Thanks", "!배포")
	p.recalls("decision database sqlite", "These have some", "SQLite")
	p.recalls("배포 일정", "금요일", "!These have some")
	p.recalls("일정은 언제", "금요일")
	p.recalls("walrus", "Nothing was found")
	p.recalls("", "A talk", Link(talk[0].Conversation, 0), "!SQLite")
	p.recalls("http://localhost:7411"+Link(talk[2].Conversation, talk[2].Seq), "SQLite", "Thanks", "!Which database")
}

func TestALongConversationIsReadInPages(t *testing.T) {
	t.Parallel()
	p := newPast(t, "")
	var payloads []event.Payload
	for i := range 12 {
		payloads = append(payloads, user(fmt.Sprintf("<%d> %s", i, strings.Repeat("긴 글 ", 400*(1+i%2*9)))))
	}
	link, all := Link(p.had("", payloads...)[0].Conversation, 0), ""
	for link != "" {
		page := p.recalls(link).Text
		if len(page) > pageBytes {
			t.Fatalf("a page of %d bytes", len(page))
		}
		_, link, _ = strings.Cut(strings.TrimSuffix(page, "]"), "[More follows: recall ")
		all += strings.Join(regexp.MustCompile(`<\d+>`).FindAllString(page, -1), "")
	}
	if all != "<0><1><2><3><4><5><6><7><8><9><10><11>" {
		t.Errorf("read %s", all)
	}
}

func TestWhatWasDeletedOrRewoundIsGone(t *testing.T) {
	t.Parallel()
	p := newPast(t, "")
	talk := p.had("", user("kept walrus"), user("regretted walrus"), answer("regretted answer"))
	id := talk[0].Conversation
	p.recalls("walrus", "regretted")
	p.add(store.Conversation{ID: id}, &event.Rewound{To: talk[1].Seq}, user("instead"))
	for _, query := range []string{Link(id, 0), Link(id, talk[1].Seq), "walrus"} {
		p.recalls(query, "instead", "!regretted")
	}
	p.must(p.Store.DeleteConversation(t.Context(), id))
	p.recalls("walrus", "Nothing was found")
	if _, err := p.try(Link(id, 0)); err == nil {
		t.Error("read a deleted conversation")
	}
}

func TestReach(t *testing.T) {
	t.Parallel()
	p := newPast(t, "/a")
	p.Scope.Except = p.had("/a", user("walrus itself"))[0].Conversation
	if New(p.Config).Applies(tool.Cue{Request: "hello"}) {
		t.Error("listed with nothing to recall")
	}
	p.had("/a", user("walrus here"))
	others := [][]event.Event{p.had("/b", user("walrus elsewhere")), p.had("", user("walrus chat")), p.had("/a", runAt("http://localhost:11434/v1"), user("walrus local"))}
	p.recalls("walrus", "walrus here", "!itself", "!elsewhere", "!walrus chat", "!walrus local")
	for _, other := range others {
		p.recalls("", "!"+other[0].Conversation)
		if result, err := p.try(Link(other[0].Conversation, 0)); err == nil {
			t.Errorf("read %s", result.Text)
		}
	}
	p.Scope.Workspace, p.Hosted = "", func() bool { return false }
	p.recalls("walrus", "walrus here", "!itself", "elsewhere", "walrus chat", "walrus local")
}

func TestTaintPassesOnAsTheLeakGuardSeesIt(t *testing.T) {
	t.Parallel()
	outside := &event.ToolFinished{Result: tool.Result{Outside: true}}
	p := newPast(t, "")
	for i, payload := range []event.Payload{
		outside, &event.Delegated{Finished: outside}, &event.UserMessage{Attachments: []event.Attachment{{Outside: true}}}, &event.Damaged{},
		user(`{"outside":true}`), &event.ToolFinished{},
	} {
		word := fmt.Sprintf("word%dx", i)
		id := p.had("", user(word), payload)[0].Conversation
		guard := policy.NewExposure()
		guard.Observe(payload)
		if p.recalls(word, word).Outside != guard.Tainted() || p.recalls(Link(id, 0)).Outside != guard.Tainted() {
			t.Errorf("%T: want tainted %v", payload, guard.Tainted())
		}
	}
	p.had("/b", user("walrus"))
	trusted := p.recalls("walrus").Outside
	p.must(p.Store.RevokeTrust(t.Context(), "/b"))
	if trusted || !p.recalls("walrus").Outside {
		t.Error("a folder's conversation must taint only while the folder is not trusted")
	}
}

func TestSecretsAreNeitherShownNorFound(t *testing.T) {
	t.Parallel()
	p := newPast(t, "")
	p.Masker.Add("dummysecret0123456789")
	id := p.had("", user("The staging key is dummysecret0123456789"))[0].Conversation
	p.recalls("staging", "[REDACTED", "!dummysecret")
	p.recalls(Link(id, 0), "[REDACTED", "!dummysecret")
	p.recalls("dummysecret01", "Nothing was found")
}

// BenchmarkAmong100000Messages has messages of 60 words, a third of them Korean, in 500 conversations.
// Every 50th is in the folder /a, and every third of the rest in /b.
func BenchmarkAmong100000Messages(b *testing.B) {
	p := newPast(b, "")
	rank := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	var id string
	for i := range 500 {
		var payloads []event.Payload
		for range 200 {
			var text strings.Builder
			for range 20 {
				n := rank.Uint64()
				fmt.Fprintf(&text, "word%d the %c%c를 ", rank.Uint64(), '가'+rune(n%300), '나'+rune(n/300))
			}
			payloads = append(payloads, user(text.String()))
		}
		workspace := []string{"/b", "", ""}[i%3]
		if i%50 == 0 {
			workspace = "/a"
		}
		id = p.had(workspace, payloads...)[0].Conversation
	}
	p.must(p.Store.Index(b.Context()))
	for _, p.Scope.Workspace = range []string{"", "/a", "/b"} {
		for _, query := range []string{"the", "word4711", "word77 각나", "what the word900 absent", "", Link(id, 0)} {
			b.Run(fmt.Sprintf("in %q %.24s", p.Scope.Workspace, query), func(b *testing.B) {
				for b.Loop() {
					_, _ = p.try(query) // the link is out of one folder's reach
				}
			})
		}
	}
}
