package tool

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	"ambit/internal/msg"
)

func TestMessagesDoNotChangeTheHash(t *testing.T) {
	const tricky = `a,"b_msg":{"c":1} \`
	bare := Effects{
		Files:    []FileChange{{Path: tricky, Note: tricky}},
		Post:     &Post{Action: tricky, Details: []Detail{{Label: "To", Value: "ana_msg"}}},
		Warnings: []string{tricky},
	}
	m := msg.New("code", "{text}", tricky)
	coded := Effects{
		Files: []FileChange{{Path: tricky}},
		Post:  &Post{Action: tricky, ActionMsg: m, Details: []Detail{{Label: "To", LabelMsg: m, Value: "ana_msg"}}},
	}
	coded.Files[0].AddNote(m)
	coded.Warn(m)
	encoded, err := json.Marshal(bare)
	if want := fmt.Sprintf("%x", sha256.Sum256(encoded)); err != nil || coded.Hash() != want || bare.Hash() != want {
		t.Errorf("got %s and %s, want %s (%v)", coded.Hash(), bare.Hash(), want, err)
	}
}
