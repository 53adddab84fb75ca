//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/document/documenttest"
)

func TestANotebookIsEditedByCellAndUndone(t *testing.T) {
	const before = `{"cells": [{"cell_type": "code", "source": ["x = \"a\"\n", "x"]}], "nbformat": 4, "metadata": {"n": 1.0}}`
	u := newUser(t, files{"a.ipynb": before}, calls(read("a.ipynb")),
		calls(call("edit_file", args{"path": "a.ipynb", "cell": 1, "old": `"a"`, "new": `"b"`})), say("Done."))
	u.run("--trust", "--approve", "edits", "change it").want(0)
	u.results(`x = "a"`, "Edited a.ipynb")
	u.has(files{"a.ipynb": strings.Replace(before, `a\"\n", `, `b\"\n",`, 1)})
	u.ambit("undo").want(0)
	u.has(files{"a.ipynb": before})
}

// One test has all the PDFs, since each data folder compiles the engine once.
func TestPDFsAreReadSearchedAndAttached(t *testing.T) {
	pages := make([]string, 200)
	for i := range pages {
		pages[i] = fmt.Sprintf("This is the text of sheet number %d.", i+1)
	}
	pages[136] += "\nThe launch is on the ninth of May."
	pages[199] += "\nThe key is " + dummyKey
	const annotations = "/Annots[<</Subtype/Widget/FT/Tx/T(Name)/V(Ana)/Rect[0 0 9 9]>><</Subtype/Text/Contents(Check this)/Rect[0 0 9 9]>>]"
	pagesOf := func(name, pages string) args { return args{"path": name, "pages": pages} }
	u := newUser(t, files{
		"long.pdf": documenttest.PDF(pages...), "scan.pdf": strings.Replace(documenttest.PDF("The cover of a scanned letter.", ""), "/Contents", annotations+"/Contents", 1),
		"locked.pdf": documenttest.EncryptedPDF(), "cut.pdf": "%PDF-1.4\n%\xe2\xe3\n1 0 obj", "denied.pdf": documenttest.PDF("forbidden"),
	},
		calls(call("search", args{"path": "long.pdf", "pattern": "launch"})),
		calls(call("read_file", pagesOf("long.pdf", "137"))), calls(call("read_file", pagesOf("long.pdf", "200"))),
		calls(read("locked.pdf")), calls(read("cut.pdf")),
		calls(read("denied.pdf")), calls(call("search", args{"path": "denied.pdf", "pattern": "forb"})), say("In May."))
	u.run("--trust", "--deny", "read:denied.pdf", "--attach", "scan.pdf", "when is the launch?").want(0)
	u.results("long.pdf:275:[page 137] The launch", "[page 137]\n2\tThis is the text of sheet number 137.", "No image is shown", "encrypted", "damaged", "rule", "rule")
	sent := told(u.lastRequest())
	contains(t, sent, "[PDF, 2 pages]", "The cover of a scanned letter.", "[field] Name: Ana", "[comment] Check this")
	lacks(t, sent, "number 136", "forbidden", dummyKey)
	if images := u.lastRequest().Images; images != 2 {
		t.Errorf("%d images were sent, want the scan and page 137", images)
	}
	if compiled, _ := os.ReadDir(filepath.Join(u.home, "pdf-engine")); len(compiled) == 0 {
		t.Error("the compiled engine was not kept")
	}
}
