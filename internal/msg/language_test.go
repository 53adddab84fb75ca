package msg_test

import (
	"encoding/json"
	"strings"
	"testing"

	"ambit/internal/msg"
)

func TestKoreanReachesNestedMessagesAlsoOnceStored(t *testing.T) {
	full := msg.New("app.queue_full", "{limit} messages are waiting already, which is the limit", 12_000_000)
	given := msg.Join("; ", msg.New("endpoint.not_saved", "nothing was saved: {cause}", full), msg.Plain("as {it} is"))
	var stored *msg.Message
	encoded, _ := json.Marshal(given)
	if err := json.Unmarshal(encoded, &stored); err != nil {
		t.Fatal(err)
	}
	got := msg.Korean.Text(given)
	if strings.Contains(got, "saved") || strings.Contains(got, "waiting") || !strings.Contains(got, "12000000") || !strings.HasSuffix(got, "; as {it} is") {
		t.Errorf("got %q", got)
	}
	if again := msg.Korean.Text(stored); again != got || msg.English.Text(stored) != given.Text {
		t.Errorf("once stored it is %q, and before %q", again, got)
	}
}

func TestTheMostSpecificVariableChoosesTheLanguage(t *testing.T) {
	for want, environ := range map[msg.Language]map[string]string{
		msg.Korean:  {"LANG": "en_US.UTF-8", "LC_MESSAGES": "ko_KR.UTF-8"},
		msg.English: {"LC_ALL": "ko_KR.UTF-8", "AMBIT_LANG": "en"},
	} {
		if got := msg.LanguageOf(func(name string) string { return environ[name] }); got != want {
			t.Errorf("%v gives %q", environ, got)
		}
	}
}
