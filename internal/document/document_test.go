package document

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"
	"time"

	"ambit/internal/document/documenttest"
	"ambit/internal/document/extract"
	"ambit/internal/redact"
)

const token = "ghp_" + "R7kq2Lm9Xw4Tz8Bn3Vc6Hy1Jd5Fs0Ga2PeUi"

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

func read(t testing.TB, name, content string, pages Range) *Document {
	t.Helper()
	if !Is(name, []byte(content)) {
		t.Fatalf("%q is not taken for a document", name)
	}
	doc, err := Reader{}.Read(t.Context(), name, []byte(content), Options{Pages: pages, Images: true, Masker: redact.New([]byte("key"))})
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func same(t *testing.T, doc *Document, lines ...string) {
	t.Helper()
	if want := strings.Join(lines, "\n") + "\n"; doc.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", doc, want)
	}
}

func paragraph(properties, text string) string {
	return "<p><pPr>" + properties + "</pPr><r><t>" + text + "</t></r></p>"
}

func TestWordKeepsHeadingsListsTablesAndNotes(t *testing.T) {
	t.Parallel()
	item := func(level int, text string) string {
		return paragraph(fmt.Sprintf(`<numPr><ilvl val="%d"/><numId val="7"/></numPr>`, level), text)
	}
	body := paragraph(`<pStyle val="2"/>`, "회의록") + item(0, "one") + item(1, "하나") + item(1, "둘") + item(2, "dot") + item(0, "two") + item(1, "again") +
		`<p><del><r><t>gone</t></r></del><ins><r><t>added</t><footnoteReference id="2"/></r></ins></p>` +
		`<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr>` + paragraph("", "wide") + `</tc></tr><tr><tc>` + paragraph("", "a") + `</tc><tc>` + paragraph("", "b") + paragraph("", "c") + `</tc></tr></tbl>`
	file := documenttest.Office("<document><body>"+body+"</body></document>", map[string]string{
		"styles":    `<styles><style styleId="2"><name val="heading 2"/></style></styles>`,
		"footnotes": `<footnotes><footnote id="2">` + paragraph("", "source") + `</footnote></footnotes>`,
		"numbering": `<numbering><num numId="7"><abstractNumId val="0"/></num><abstractNum abstractNumId="0"><lvl ilvl="0"><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><numFmt val="ganada"/><lvlText val="%2)"/></lvl><lvl ilvl="2"><numFmt val="bullet"/></lvl></abstractNum></numbering>`,
	})
	same(t, read(t, "", file, Range{}), "[Word document]", "## 회의록", "1. one", "  가) 하나", "  나) 둘", "    - dot", "2. two", "  가) again",
		"added[footnote 2]", "", "| wide |  |", "|---|---|", "| a | b c |", "", "[footnote 2]: source")
}

func TestSlidesComeInTheOrderOfTheShow(t *testing.T) {
	t.Parallel()
	shape := func(role, text string) string {
		return "<sp><nvSpPr><nvPr>" + role + "</nvPr></nvSpPr><txBody>" + paragraph("", text) + "</txBody></sp>"
	}
	file := documenttest.Office(`<presentation xmlns:r="x/relationships"><sldIdLst><sldId r:id="slide2" id="9"/><sldId r:id="slide1"/></sldIdLst></presentation>`, map[string]string{
		"slide2": "<sld><cSld>" + shape(`<ph type="title"/>`, "계획") + "<grpSp>" + shape("<ph/>", "point") + shape("", "box") + "</grpSp></cSld></sld>",
		"slide1": `<sld show="0"><cSld><tbl><tr><tc>` + paragraph("", "x") + "</tc></tr></tbl></cSld></sld>",
	})
	same(t, read(t, "a.pptx", file, Range{}), "[PowerPoint presentation, 2 slides]", "[slide 1]", "# 계획", "- point", "box", "[slide 2: hidden]", "| x |", "|---|")
	same(t, read(t, "a.pptx", file, Range{2, 9}), "[PowerPoint presentation, 2 slides]", "[slide 2: hidden]", "| x |", "|---|")
}

func TestASheetIsATableOfValuesAsShown(t *testing.T) {
	t.Parallel()
	file := documenttest.Office(`<workbook xmlns:r="x/relationships"><sheets><sheet name="매출" r:id="sheet1"/></sheets></workbook>`, map[string]string{
		"sharedStrings": "<sst><si><r><t>합</t></r><r><t>계</t></r><rPh><t>reading</t></rPh></si></sst>",
		"styles":        `<s><numFmts><numFmt numFmtId="170" formatCode="#,##0&quot;원&quot;"/></numFmts><cellXfs><xf/><xf numFmtId="170"/><xf numFmtId="14"/></cellXfs></s>`,
		"sheet1": `<worksheet><row r="2"><c r="A2" t="s"><v>0</v></c><c r="XFD2" s="1"><f>1+1</f><v>1234567.5</v></c></row>
			<row r="900000"><c s="2"><v>45000</v></c><c t="b"><v>1</v></c><c r="XFD900000"><f>SUM(A1:A2)</f></c></row></worksheet>`,
	})
	same(t, read(t, "a.xlsx", file, Range{}), "[Excel workbook, 1 sheet]", "[sheet 1: 매출]", "|  | A | B | XFD |", "|---|---|---|---|",
		"| 2 | 합계 |  | 1,234,568원 |", "| 900000 | 2023-03-15 | TRUE | =SUM(A1:A2) |")
}

type object = map[string]any

func notebook(cells ...object) string {
	encoded, _ := json.Marshal(object{"nbformat": 4, "cells": cells})
	return string(encoded)
}

func code(source string, outputs ...object) object {
	return object{"cell_type": "code", "source": strings.SplitAfter(source, "\n"), "outputs": outputs}
}

func plot() object {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 3, 2)))
	return object{"data": object{"image/png": base64.StdEncoding.EncodeToString(encoded.Bytes()) + "\n", "text/plain": "<Figure>"}}
}

func TestANotebookHasCellsOutputsAndPlots(t *testing.T) {
	t.Parallel()
	doc := read(t, "a.ipynb", notebook(object{"cell_type": "markdown", "source": "# 제목"}, code("a\nb", plot(), object{"ename": "E", "traceback": []string{"\x1b[31mE\x1b[0m: no"}})), Range{})
	same(t, doc, "[Notebook, 2 cells]", "[cell 1: markdown]", "# 제목", "[cell 2: code]", "a", "b", "[Output]", "<Figure>", "[Output]", "E: no")
	if len(doc.Pages[1].Images) != 1 || doc.PageAt(2) != 1 || doc.PageAt(3) != 2 {
		t.Errorf("the pages are %+v", doc.Pages)
	}
}

func TestSecretsAreMaskedBeforeAnythingIsCut(t *testing.T) {
	t.Parallel()
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	long := strings.Repeat(".", maxOutput/2-20) + " " + token + " " + strings.Repeat(".", maxOutput)
	doc := read(t, "a.ipynb", notebook(code("-----BEGIN PRIVATE "+"KEY-----\n"+keyLine), code(keyLine+"\n-----END PRIVATE KEY-----"), code("", object{"text": long}, plot())), Range{First: 2})
	if strings.Contains(doc.Text, keyLine[:12]) || strings.Contains(doc.Text, token[:8]) || !strings.Contains(doc.Text, "bytes left out") || len(doc.Pages[1].Images) > 0 {
		t.Errorf("got %d images and:\n%s", len(doc.Pages[1].Images), doc)
	}
}

func TestAFailureSaysWhich(t *testing.T) {
	t.Parallel()
	var swollen strings.Builder
	archive := zip.NewWriter(&swollen)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", UncompressedSize64: extract.MaxUnpacked + 1})
	_ = archive.Close()
	many := make([]object, extract.MaxPages+1)
	for _, c := range []struct {
		name, content string
		want          extract.Problem
	}{
		{"cut.docx", documenttest.Word("<p/>")[:100], extract.Damaged},
		{"unclosed.docx", documenttest.Word("<p>"), extract.Damaged},
		{"deep.docx", documenttest.Word(strings.Repeat("<p>", 999) + strings.Repeat("</p>", 999)), extract.Damaged},
		{"locked.xlsx", extract.CompoundMark + strings.Join(strings.Split("EncryptedPackage", ""), "\x00"), extract.Encrypted},
		{"old.doc", extract.CompoundMark, extract.Unsupported},
		{"other.docx", documenttest.Zip(map[string]string{"a": ""}), extract.Unsupported},
		{"swollen.docx", swollen.String(), extract.UnpacksTooLarge},
		{"many.ipynb", notebook(many...), extract.TooManyPages},
		{"large.pdf", "%PDF-" + strings.Repeat(" ", MaxSize), tooLarge},
	} {
		if _, err := (Reader{}).Read(t.Context(), c.name, []byte(c.content), Options{}); !errors.Is(err, Failure{c.want}) {
			t.Errorf("%s: %v, want %s", c.name, err, c.want)
		}
	}
}

func TestTheChildIsEndedAtItsLimits(t *testing.T) {
	t.Parallel()
	request, content := extract.Request{Kind: extract.Notebook, First: 1}, []byte(notebook())
	if _, err := runChild(t.Context(), job{Request: request, MaxMemory: 1 << 10}, content, maxTime); !errors.Is(err, Failure{tooMuchMemory}) {
		t.Errorf("with little memory: %v", err)
	}
	// Compiling the PDF engine takes seconds.
	if _, err := runChild(t.Context(), job{Request: extract.Request{Kind: extract.PDF}, MaxMemory: maxMemory}, nil, time.Nanosecond); !errors.Is(err, Failure{tooSlow}) {
		t.Errorf("with no time: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := runChild(ctx, job{Request: request}, content, maxTime); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
}

func TestParseRange(t *testing.T) {
	for text, want := range map[string]Range{"": {}, "3": {3, 3}, "3 - 5": {3, 5}, "3-": {3, 0}, "0": {}, "5-3": {}, "1,2": {}, "-2": {}, "1-x": {}} {
		if got, err := ParseRange(text); got != want || (err != nil) != (want == Range{} && text != "") {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

// BenchmarkWarmPDF includes starting the child and loading the compiled engine.
func BenchmarkWarmPDF(b *testing.B) {
	reader := NewReader(b.TempDir())
	for _, c := range []struct {
		name  string
		count int
		pages Range
	}{{"one page of 200", 200, Range{100, 100}}, {"200 pages", 200, Range{}}, {"2000 pages", 2000, Range{}}} {
		pages := make([]string, c.count)
		for i := range pages {
			pages[i] = strings.Repeat(fmt.Sprintf("This is one of the fifty lines of ordinary length on page %d.\n", i+1), 50)
		}
		content := []byte(documenttest.PDF(pages...))
		once := func() {
			if _, err := reader.Read(b.Context(), "", content, Options{Pages: c.pages, Masker: redact.New(nil)}); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(c.name, func(b *testing.B) {
			for once(); b.Loop(); {
				once()
			}
		})
	}
}

func TestATextThatFailsAsAPDFIsOnlyText(t *testing.T) {
	for content, want := range map[string]bool{"%PDF-1.7 is the header\n": true, "%PDF-1.7\n%\xe2\xe3\n": false} {
		if OnlyText("notes.md", []byte(content), Failure{extract.Damaged}) != want {
			t.Errorf("%q: want %v", content, want)
		}
	}
}
