package files

import (
	"os"
	"strings"
	"testing"

	"ambit/internal/document"
	"ambit/internal/document/documenttest"
)

func TestMain(m *testing.M) {
	document.Main()
	os.Exit(m.Run())
}

const twoCells = `{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "a",
   "metadata": {},
   "source": "# caf\u00e9"
  },
  {
   "cell_type": "code",
   "execution_count": 1,
   "id": "b",
   "metadata": {},
   "outputs": [{"output_type": "stream", "name": "stdout", "text": ["1\n"]}],
   "source": [
    "x = \"one\"\n",
    "print(x)"
   ]
  }
 ],
 "metadata": {"n": 1.0},
 "nbformat": 4,
 "nbformat_minor": 5
}
`

func TestADocumentIsReadAndSearchedAsText(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{
		"a.docx": documenttest.Word("<p><r><t>first</t></r></p><p><r><t>둘</t></r><r><t>째</t></r></p>"), "cut.docx": documenttest.Word("")[:99],
		"a.ipynb": twoCells, "conflict.ipynb": "{\n<<<<<<< ours\n",
	})
	c.says(readCall("a.docx").with("limit", 1), "[Word document.]\n1\tfirst\n", "offset=2")
	c.says(searchCall("둘째").with("path", "a.docx"), "a.docx:2:둘째")
	c.says(searchCall("print").with("path", "a.ipynb"), "a.ipynb:5:[cell 2] print(x)")
	c.says(readCall("a.ipynb").with("pages", "2"), "2 cells", "1\t[cell 2: code]\n2\tx = \"one\"")
	c.says(readCall("a.ipynb").with("encoding", "utf-8"), `"nbformat": 4`)
	c.says(readCall("conflict.ipynb"), "2\t<<<<<<< ours")
	c.says(searchCall("ours").with("path", "conflict.ipynb"), "conflict.ipynb:2:")
	c.refuses("past the end", readCall("a.ipynb").with("pages", "3"))
	c.refuses("one range", readCall("a.ipynb").with("pages", "last"))
	c.refuses("damaged", readCall("cut.docx"))
	c.refuses("damaged", searchCall("x").with("path", "cut.docx"))
}

func TestASensitiveDocumentAsksAndIsNotSearched(t *testing.T) {
	t.Parallel()
	const name, value = ".ssh/notes.docx", "plain0dummy0value"
	c := begin(t, map[string]string{name: documenttest.Word("<p><r><t>DB_PASSWORD=" + value + "</t></r></p>")})
	if reads := c.mustPrepare(readCall(name)).Effects.SensitiveReads; len(reads) != 1 {
		t.Errorf("the sensitive reads are %v", reads)
	}
	c.says(searchCall("DB").with("path", name), "No matches", "sensitive")
	if text := c.says(readCall(name), "DB_PASSWORD="); strings.Contains(text+c.config.Masker.Mask(value), value) {
		t.Errorf("the value is not masked: %s", text)
	}
}

func TestADocumentIsNotBrokenByAChangeToItsText(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"a.docx": documenttest.Word("<p/>"), "a.ipynb": twoCells, "a.pdf": documenttest.PDF("x"), "notes.md": "%PDF-1.7 is the header\n"})
	c.refuses("with cell", editCall("a.ipynb", "print(x)", "print(\"a\")\ny"))
	c.holds("a.ipynb", twoCells)
	c.do(editCall("a.ipynb", "print(x)", "print(1)"))
	c.says(readCall("a.docx").with("encoding", "utf-8"), "Word document")
	c.refuses("would destroy", writeCall("a.docx", "# new"))
	c.says(readCall("a.pdf").with("encoding", "utf-8"), "1\t%PDF-1.4")
	c.refuses("would destroy", writeCall("a.pdf", "# new"))
	c.says(readCall("notes.md").with("encoding", "utf-8"), "is the header")
	c.do(writeCall("notes.md", "new"))
}
