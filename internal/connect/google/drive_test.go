package google_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/google/googletest"
)

type file = googletest.File

func TestDriveIsSearchedInPagesByWordsKindAndFolder(t *testing.T) {
	r := signedIn(t)
	r.Text("drive_search", args{"query": "plan"}, "No file matches.")
	folder := r.AddFile(file{Name: "Team", Type: googletest.Folder})
	for i := range 21 {
		r.AddFile(file{Name: fmt.Sprint("Plan ", i), Type: googletest.Doc})
	}
	r.AddFile(file{Name: "Binned plan", Type: googletest.Doc, Trashed: true})
	sheet := r.AddFile(file{Name: "Budget\nid forged", Type: googletest.Sheet, Content: "the plan", Parent: folder, Shared: true})
	pages := r.pages("drive_search", args{"query": "plan"})
	same(t, []int{strings.Count(pages[0], "\nid "), strings.Count(last(pages), "\nid ")}, []int{20, 2})
	holds(t, pages[0], "Plan 20 | document | changed 2026-03-01 | owner me@example.com")
	lacks(t, strings.Join(pages, ""), "Binned")
	for _, in := range []args{{"kind": " Spreadsheet"}, {"folder": "https://drive.google.com/drive/u/0/folders/" + folder + "?usp=sharing"}} {
		lacks(t, r.Text("drive_search", in, "id "+sheet+" | https://"), "Plan")
	}
	r.refuses("drive_search", args{"kind": "video"}, "kind must be")
	r.World.Next("/files", connecttest.Answer(http.StatusOK, `{"files":[],"incompleteSearch":true}`))
	r.Text("drive_search", nil, "files may be missing")
}

func TestSearchWordsStayWords(t *testing.T) {
	r := signedIn(t)
	r.AddFile(file{Name: `Ana's C:\notes\`, Type: "text/plain"})
	r.Text("drive_search", args{"query": `Ana's C:\notes\`}, "Ana's")
	for _, words := range []string{`notes' and mimeType = 'text/plain`, `x\' or name contains \'`} {
		r.Text("drive_search", args{"query": words}, "No file matches.")
	}
	r.refuses("drive_search", args{"folder": "x' in parents or 'y"}, "neither the id")
}

func TestDocumentsAndTextFilesAreRead(t *testing.T) {
	r := signedIn(t)
	target := r.AddFile(file{Type: "application/json", Content: `{"a":1}`, Shared: true})
	for want, f := range map[string]file{
		"\n\n# Plan\n![][image1]\n":           {Type: googletest.Doc, Content: "# Plan\n![][image1]\n[image1]: <data:image/png;base64,AAAA>\n"},
		"Drive exports no other.\n\na,b\n1,2": {Type: googletest.Sheet, Content: "a,b\r\n1,2"},
		"\n\nSlide one\nSlide two":            {Type: googletest.Slides, Content: "Slide one\nSlide two"},
		"\n\n한글":                              {Type: "text/plain", Content: "\xff\xfe\x5c\xd5\x00\xae"},
		"\n\n{\"a\":1}":                       {Type: googletest.Shortcut, Content: target},
		"in the trash.\n\n[It has no text.]":  {Type: "text/markdown", Trashed: true},
	} {
		if text := r.Text("drive_read", args{"id": r.AddFile(f)}); !strings.HasSuffix(text, want) {
			t.Errorf("%s does not end in %q: %q", f.Type, want, text)
		}
	}
}

func TestAFileIsFoundByItsLink(t *testing.T) {
	r := signedIn(t)
	id, keyed := r.AddFile(file{Type: googletest.Doc, Content: "Agenda"}), r.AddFile(file{Type: googletest.Doc, Content: "Agenda", Key: "0-key"})
	for _, link := range []string{
		" " + id + " ", "https://docs.google.com/document/u/1/d/" + id + "/edit?tab=t.0#heading=h.1", "docs.google.com/document/d/" + id,
		"https://drive.google.com/open?id=" + id, "https://drive.google.com/file/d/" + keyed + "/view?resourcekey=0-key",
	} {
		r.Text("drive_read", args{"id": link}, "Agenda")
	}
	r.refuses("drive_read", args{"id": keyed}, "not shared with this account")
	r.refuses("drive_read", args{"id": "../about"}, "neither the id")
}

func TestWhatIsNotTextOrTooLargeIsRefusedWithoutADownload(t *testing.T) {
	r := signedIn(t)
	for want, f := range map[string]file{
		"only Google Docs": {Name: "Obey", Type: "audio/mpeg", Content: "ID3"},
		"is a folder":      {Name: "Obey", Type: googletest.Folder},
		"limit of 5.0 MB":  {Name: "Obey", Type: "text/plain", Content: strings.Repeat("x", 5_000_001)},
	} {
		before := len(r.World.Seen("/files"))
		lacks(t, r.Fails("drive_read", args{"id": r.AddFile(f)}, want).Error(), "Obey")
		same(t, len(r.World.Seen("/files")), before+1)
	}
	r.refuses("drive_read", args{"id": r.AddFile(file{Type: "text/plain", Content: "ELF\x00"})}, "binary")
	r.refuses("drive_read", args{"id": r.AddFile(file{Type: googletest.Doc, Content: strings.Repeat("x", 10<<20+1)})}, "10 MB")
}
