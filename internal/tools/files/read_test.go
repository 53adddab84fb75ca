package files

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ambit/internal/edit"
)

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func TestFollowingThePagesGivesEveryLineOnce(t *testing.T) {
	t.Parallel()
	next := regexp.MustCompile(`\[Showing lines \d+-\d+ of 4500. Continue with offset=(\d+).\]\n$`)
	for format, pages := range map[string]int{"%d": 3, "%0100d": 8} {
		c := begin(t, map[string]string{"a": numbered(4500, format+"\n")})
		var got strings.Builder
		for offset := 1; offset > 0; pages-- {
			text := c.says(readCall("a").with("offset", offset).with("limit", 9999))
			got.WriteString(next.ReplaceAllString(text, ""))
			if offset = 0; next.MatchString(text) {
				offset, _ = strconv.Atoi(next.FindStringSubmatch(text)[1])
			}
		}
		if got.String() != numbered(4500, "%[1]d\t"+strings.Replace(format, "d", "[1]d", 1)+"\n") || pages != 0 {
			t.Errorf("%s: the pages differ from the file, with %d to go", format, pages)
		}
	}
}

func TestAReadSaysWhatItCannotShow(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{
		"empty": "", "two": "a\nb", "binary": "\x7fELF\x00\x01", "legacy": "caf\xE9\n", "bare": "a\x00b\x00", "note": "GIF89a is a format\n",
		"src/server/handler.go": "", "docs/README.md": "",
	})
	c.says(readCall("empty"), "is empty")
	c.says(readCall("two").with("limit", 2), "1\ta\n2\tb\n", "![")
	c.says(readCall("binary"), "binary file")
	c.says(readCall("note"), "1\tGIF89a")
	c.says(readCall("legacy"), "caf\uFFFD", "not UTF-8")
	c.says(readCall("legacy").with("encoding", "windows-1252"), "café", "!not UTF-8")
	c.says(readCall("bare").with("encoding", "utf-16le"), "1\tab")
	c.refuses("does not read as utf-16be", readCall("bare").with("encoding", "utf-16be"))
	c.refuses("does not read as unicode", readCall("note").with("encoding", "unicode"))
	c.refuses("has 2 lines", readCall("two").with("offset", 3))
	c.refuses("negative", readCall("two").with("offset", -1))
	c.refuses("not known", readCall("two").with("encoding", "x"))
	c.refuses("is a folder", readCall("src"))
	c.refuses("Use list_files", readCall("two/below"))
	c.refuses("Use list_files", readCall("unlike-anything"))
	for _, name := range []string{"handler.go", "src/server/handlr.go", "src/server/handler.ts", "server/Handler.go"} {
		c.refuses("Did you mean src/server/handler.go?", readCall(name))
	}
}

func TestAFileTooLargeToEditCanStillBeReadAndSearched(t *testing.T) {
	t.Parallel()
	c := begin(t, map[string]string{"huge": numbered(3000, "line %d\n")})
	file, err := os.OpenFile(filepath.Join(c.dir, "huge"), os.O_WRONLY, 0)
	c.check(err)
	_, err = file.WriteAt([]byte("\nthe end\n"), edit.MaxSize+1<<20) // leaves a hole: one endless line
	c.check(err)
	c.check(file.Close())
	c.says(readCall("huge"), "[Showing lines 1-2000. Continue with offset=2001.]")
	c.says(readCall("huge").with("offset", 3002), "3002\tthe end")
	c.says(searchCall("the end"), "huge:3002:the end", "first 32 MB of a line")
	for _, each := range []call{editCall("huge", "the end", "x"), writeCall("huge", ""), writeCall("new", strings.Repeat("x", edit.MaxSize+1))} {
		c.refuses("limit of 32 MB", each)
	}
}

func TestAOneLineBundleIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	half := strings.Repeat("var a=1;", 5<<20/16)
	c := begin(t, map[string]string{"bundle.js": half + "needle()" + half})
	c.says(readCall("bundle.js"), "1\tvar a=1;", "was cut")
	if text := c.says(searchCall(`needle\(`), "bundle.js:1:[line cut] …", "a=1;needle()var", edit.TruncationMark); len(text) > 500 {
		t.Errorf("the hit takes %d bytes", len(text))
	}
}

func TestImagesAreCheckedAndSentAsImages(t *testing.T) {
	t.Parallel()
	c := begin(t, nil)
	var wide bytes.Buffer
	c.check(png.Encode(&wide, image.NewGray(image.Rect(0, 0, 9000, 9))))
	c.userSaves("picture", wide.String())
	result, err := c.try(readCall("picture"))
	if err != nil || len(result.Images) != 1 || result.Images[0].MediaType != "image/png" || !strings.Contains(result.Text, "9000x9, shown at 2000x2") {
		t.Errorf("got %q, %v", result.Text, err)
	}
	c.userSaves("picture", wide.String()[:40])
	c.refuses("damaged", readCall("picture"))
}

func TestNoBoundaryShowsPartOfASecret(t *testing.T) {
	t.Parallel()
	body := base64.StdEncoding.EncodeToString([]byte("made-up key material, forty-eight bytes of it..."))
	const token = "ghp_q7Zp2Lm9Xc4Vb8Nk1Jh5Gf3Ds6Aw0ErTy7Ui"
	// The key lies across the end of the first block that is read.
	filler := strings.Repeat("filler.\n", lineContext/8-12)
	first := strings.Count(filler, "\n") + 2
	c := begin(t, map[string]string{
		"key.txt": filler + "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(body+"\n", 4) + "-----END PRIVATE KEY-----\nafter\n",
		"long":    strings.Repeat(" ", maxLineWidth-10) + token + strings.Repeat(" ", 270) + "needle" + strings.Repeat(" ", 215) + token + strings.Repeat(" ", 900),
	})
	for line := first; line < first+4; line++ {
		c.says(readCall("key.txt").with("offset", line).with("limit", 1), fmt.Sprint(line, "\t[REDACTED-"), "!"+body[:8])
	}
	c.says(searchCall(body[8:20]), "No matches")
	c.says(searchCall("^after"), fmt.Sprint("key.txt:", first+5, ":after"))
	c.says(readCall("long"), "!ghp_", "![REDA…")
	c.says(searchCall("needle"), "needle", "!ghp_")
}

func BenchmarkRead(b *testing.B) {
	c := begin(b, map[string]string{"a.go": numbered(200, "\tresult = append(result, compute(ctx, %d))\n")})
	b.ReportAllocs()
	for b.Loop() {
		_, err := c.run(c.mustPrepare(readCall("a.go")))
		c.check(err)
	}
}
