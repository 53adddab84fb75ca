package server

import (
	"path/filepath"
	"testing"

	"ambit/internal/testenv"
)

func TestEveryPathMayStartAtHome(t *testing.T) {
	w := ready(t, "ask", nil)
	testenv.Write(t, w.app.UserHome(), texts{"shop/a.txt": "a", "odd' /a.txt": "a", "tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nSteps.\n"})
	shop := filepath.Join(w.app.UserHome(), "shop")
	w.names["HOME"] = w.app.UserHome()
	w.play(
		row{"GET /folders?path=%22~/shop%22%0A", "", texts{"path": shop}},
		row{"GET /folders?path=$HOME/odd'%20", "", texts{"path": filepath.Join(w.app.UserHome(), "odd' ")}},
		row{"PUT /workspaces/trust?workspace=~/shop", `{"approval":"ask"}`, nil},
		row{"GET /files/preview?workspace=~/shop&path=a.txt", "", texts{"text": "a"}},
		row{"POST /conversations", `{"workspace":"~/shop"}`, texts{"workspace": shop}},
		row{"POST /automations", `{"name":"a","instruction":"b","workspace":"~/shop","trigger":{"kind":"manual"}}`, texts{"workspace": shop}},
		row{"POST /skills/import", `{"scope":"home","path":"~/tidy"}`, texts{"names.0": "tidy"}},
		row{"GET /skills?workspace=~other/shop", "", fails("invalid_folder")},
	)
}
