package edit

import (
	"errors"
	"strings"
	"testing"

	"ambit/internal/redact"
)

func testMasker() *redact.Masker { return redact.New([]byte("test key")) }

func applyTo(content, encoding string, e Edit) (string, Outcome, error) {
	text, err := Decode([]byte(content), encoding)
	if err != nil {
		return "", Outcome{}, err
	}
	after, outcome, err := text.Apply(testMasker(), e)
	if err != nil {
		return "", outcome, err
	}
	return string(after.Bytes()), outcome, nil
}

func rewrite(content, encoding, with string) (string, error) {
	text, err := Decode([]byte(content), encoding)
	if err == nil {
		text, err = text.Rewrite(testMasker(), with)
	}
	if err != nil {
		return "", err
	}
	return string(text.Bytes()), nil
}

type editCase struct {
	file, encoding, old, new string
	all                      bool
	// want is the file afterwards; fails is part of the error instead.
	want, fails string
}

func checkEdits(t *testing.T, cases map[string]editCase) {
	t.Helper()
	for name, c := range cases {
		got, _, err := applyTo(c.file, c.encoding, Edit{c.old, c.new, c.all})
		switch {
		case c.fails != "" && (err == nil || !strings.Contains(err.Error(), c.fails)):
			t.Errorf("%s: got %q, %v; want an error with %q", name, got, err, c.fails)
		case c.fails == "" && (err != nil || got != c.want):
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestNewLinesTakeTheLineEndsAroundThem(t *testing.T) {
	t.Parallel()
	checkEdits(t, map[string]editCase{
		"within a line":   {file: "a\r\nb\r\n", old: "a", new: "x\ny", want: "x\r\ny\r\nb\r\n"},
		"across lines":    {file: "a\r\nb\r\n", old: "a\nb\n", new: "x\nb\nc\n", want: "x\r\nb\r\nc\r\n"},
		"from a line end": {file: "a\r\nb\r\n", old: "\nb", new: " b", want: "a b\r\n"},
		"last line":       {file: "a\r\nb", old: "b", new: "b\nc", want: "a\r\nb\r\nc"},
		"mixed":           {file: "a\nb\r\nc\nd\r\n", old: "a\nb\nc\nd", new: "a\nB\nC\nd", want: "a\nB\r\nC\nd\r\n"},
		"crlf for lf":     {file: "a\nb\n", old: "a\r\nb", new: "x\r\ny", want: "x\ny\n"},
		"all of any kind": {file: "a\nb a\r\nb", old: "a\nb", new: "x\ny", all: true, want: "x\ny x\r\ny"},
	})
}

func TestMatchingIsExactThenTolerantAndAlwaysUnique(t *testing.T) {
	t.Parallel()
	checkEdits(t, map[string]editCase{
		"exact wins":            {file: "a \nb\na\nb\n", old: "a\nb", new: "x", want: "a \nb\nx\n"},
		"trailing space kept":   {file: "a  \nb\t\nc\n", old: "a\nb\nc", new: "a\nb\nC", want: "a  \nb\t\nC\n"},
		"trailing space in old": {file: "ab\na\n", old: "a  ", new: "x", want: "ab\nx\n"},
		"file indented more":    {file: "{\n\t\tif a {\n\n\t\t\tb\n\t\t}\n", old: "if a {\n\n\tb\n}", new: "if a {\n\n\tc\n\n\td\n}", want: "{\n\t\tif a {\n\n\t\t\tc\n\n\t\t\td\n\t\t}\n"},
		"file indented less":    {file: "a:\n  b\n", old: "  a:\n    b\n", new: "  a:\n    c\n", want: "a:\n  c\n"},
		"cannot shift":          {file: "a:\n  b\n", old: "  a:\n    b\n", new: "c\n", fails: "cannot be shifted"},
		"uneven shift":          {file: "a\n    b\n", old: "a\n  b", new: "c", fails: "not all shifted"},
		"spaces for tabs":       {file: "f {\n\tb\n}\n", old: "f {\n    b\n}", new: "x", fails: "the file has tabs where old has spaces. Copy these lines exactly, and indent new the same way:\n1\tf {\n2\t\tb\n3\t}"},
		"spaces under tabs":     {file: "\ta\n\tb\n", old: "a\nb", new: "a\n    b", fails: "indented with tabs"},
		"twice":                 {file: "a\nb\na\n", old: "a", new: "x", fails: "2 places (lines 1, 3)"},
		"overlapping":           {file: "aaa", old: "aa", new: "x", fails: "2 places"},
		"twice once tolerated":  {file: " a\n b\n  a\n  b\n", old: "a\nb\n", new: "x\n", fails: "2 places"},
		"all":                   {file: "aaa a", old: "aa", new: "x", all: true, want: "xa a"},
		"empty old":             {file: "a", new: "x", fails: "old is empty"},
		"no change":             {file: "a", old: "a", new: "a", fails: "the same"},
		"only space":            {file: "a\nb", old: " ", new: "x", fails: "not found"},
		"too many":              {file: strings.Repeat("a", maxMatches+1), old: "a", new: "b", all: true, fails: "limit of 100000"},
		"too large":             {file: strings.Repeat("a", 1000), old: "a", new: strings.Repeat("b", 1<<20), all: true, fails: "32 MB"},
	})
}

func TestAMissShowsTheNearestRealLines(t *testing.T) {
	t.Parallel()
	file := strings.Repeat("filler\n", 40) + "func total(items []Item) int {\n\treturn sum(items)\n}\n"
	checkEdits(t, map[string]editCase{
		"one word off":      {file: file, old: "func total(items []Item) int {\n\treturn add(items)", new: "x", fails: "differs at line 42. Copy old exactly from the nearest lines:\n40\tfiller\n41\tfunc total"},
		"numbered":          {file: file, old: "42\t\treturn sum(items)", new: "x", fails: "Leave out the line numbers"},
		"already made":      {file: file, old: "return add(items)", new: "return sum(items)", fails: "already at line 42"},
		"made, with a twin": {file: "if x%100 != 11 {\na\nb\nif x%100 != 12 {\n", old: "if x%100 != 2 {", new: "if x%100 != 12 {", fails: "there are:\n3\tb\n4\tif x%100 != 12 {"},
		"unlike":            {file: file, old: "nothing", new: "x", fails: "Nothing like it"},
		"before start":      {file: "b c\n", old: "a\nb d", new: "x", fails: "\n1\tb c"},
		"long line":         {file: strings.Repeat("x ", 9000) + "needle(1)", old: "needle(2)", new: "y", fails: "x needle(1)"},
	})
}

func TestEncodingsAndUndecodableBytesSurvive(t *testing.T) {
	t.Parallel()
	checkEdits(t, map[string]editCase{
		"utf-8 mark":        {file: "\uFEFFa\n", old: "a", new: "é", want: "\uFEFFé\n"},
		"utf-16le":          {file: "\xFF\xFEa\x00\r\x00\n\x00", old: "a", new: "é\nb", want: "\xFF\xFE\xE9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		"lone surrogate":    {file: "\xFE\xFF\xD8\x00\x00a\x00b", old: "b", new: "c", want: "\xFE\xFF\xD8\x00\x00a\x00c"},
		"utf-32":            {file: "\xFF\xFE\x00\x00a\x00\x00\x00", old: "a", new: "b", want: "\xFF\xFE\x00\x00b\x00\x00\x00"},
		"mark over name":    {file: "\uFEFFé a", encoding: "gbk", old: "é", new: "ü", want: "\uFEFFü a"},
		"unnamed legacy":    {file: "caf\xE9\na\n", old: "a\n", new: "b\n", want: "caf\xE9\nb\n"},
		"around legacy":     {file: "a \xB0\xA1\xFF b\n", old: "a \uFFFD b", new: "x \uFFFD y", want: "x \xB0\xA1\xFF y\n"},
		"copying the mark":  {file: "a \xE9\n", old: "a", new: "\uFFFD", fails: "U+FFFD"},
		"non-ascii unnamed": {file: "caf\xE9 a", old: " a", new: " é", fails: "only ASCII"},
		"stray byte":        {file: "\xFF a", encoding: "UTF-8", old: "a", new: "é", want: "\xFF é"},
		"windows-1252":      {file: "caf\xE9", encoding: "cp1252", old: "café", new: "€", want: "\x80"},
		"cp949":             {file: "\xC7\xD1 a", encoding: "CP949", old: "a", new: "글", want: "\xC7\xD1 \xB1\xDB"},
		"gb2312":            {file: "\xD6\xD0 a", encoding: "gb2312", old: "中", new: "文", want: "\xCE\xC4 a"},
		"two spellings":     {file: "\x87\x90 a", encoding: "shift_jis", old: "a", new: "b", want: "\x87\x90 b"},
		"cannot hold":       {file: "caf\xE9", encoding: "windows-1252", old: "caf", new: "a한", fails: "cannot hold U+D55C"},
		"unknown encoding":  {file: "a", encoding: "klingon", old: "a", new: "b", fails: "not known"},
	})
	if _, err := Decode([]byte("a\x00b"), ""); !errors.Is(err, ErrBinary) {
		t.Errorf("a file with NUL gave %v", err)
	}
}

func TestAPlaceholderIsRestoredAtItsOwnPlaceOnly(t *testing.T) {
	t.Parallel()
	const file = "password = \"hunter22\"\nsecret = \"swordfish9\"\nport = 1\n"
	found := testMasker().Find(file)
	p, q := found[0].Placeholder, found[1].Placeholder
	line := `password = "` + p + `"`
	const literal = "[REDACTED-12345678]"
	checkEdits(t, map[string]editCase{
		"kept":           {file: file, old: line, new: "# db\n" + line + " # old", want: "# db\n" + strings.Replace(file, "\n", " # old\n", 1)},
		"renamed":        {file: file, old: line, new: "db_" + line, want: "db_" + file},
		"removed":        {file: file, old: p, new: "[]", want: strings.Replace(file, "hunter22", "[]", 1)},
		"copied":         {file: file, old: line, new: line + "\n" + line, fails: "cannot be written"},
		"elsewhere":      {file: file, old: "port = 1", new: "token = " + p, fails: "cannot be written"},
		"moved in match": {file: file, old: line, new: "password = 1\nother_password = \"" + p + `"`, fails: "cannot be written"},
		"swapped":        {file: file, old: p + "\"\nsecret = \"" + q, new: q + "\"\nsecret = \"" + p, fails: "cannot be written"},
		"made up":        {file: file, old: "port = 1", new: literal, fails: "cannot be written"},
		"unmasking":      {file: file, old: "password", new: "word", fails: "no longer be recognised"},
		"right guess":    {file: file, old: `"hunter`, new: "x", fails: "not found"},
		"inside":         {file: file, old: "REDACTED", new: "x", all: true, fails: "not found"},
		"really there":   {file: "a " + literal + "\n", old: "a " + literal, new: "b\n" + literal + " c", want: "b\n" + literal + " c\n"},
	})
	got, err := rewrite(file, "", "# top\n"+line+"\nport = 2\n")
	if err != nil || got != "# top\npassword = \"hunter22\"\nport = 2\n" {
		t.Errorf("rewriting gave %q, %v", got, err)
	}
	if CheckNewFile(line) == nil {
		t.Error("a new file may hold a placeholder")
	}
}

func TestRewritingKeepsMarkEncodingAndLineEnds(t *testing.T) {
	t.Parallel()
	for _, c := range [][4]string{
		{"\uFEFFa\r\nb\r\n", "", "x\ny\nz\n", "\uFEFFx\r\ny\r\nz\r\n"},
		{"\uFEFFa", "", "\uFEFFb", "\uFEFFb"},
		{"\xFF\xFEa\x00", "", "b", "\xFF\xFEb\x00"},
		{"a\r\nb\nc\r\n", "", "a\nb\nc\nd\n", "a\r\nb\nc\r\nd\r\n"},
		{"a\n", "", "a\r\nb\r\n", "a\r\nb\r\n"},
		{"caf\xE9\n", "latin-1", "thé\n", "th\xE9\n"},
		{"caf\xE9\n", "", "# new\ncaf\uFFFD\nend\n", "# new\ncaf\xE9\nend\n"},
		{"", "", "a\n", "a\n"},
		{"a\n", "", "", ""},
	} {
		if got, err := rewrite(c[0], c[1], c[2]); err != nil || got != c[3] {
			t.Errorf("%q: got %q, %v; want %q", c[0], got, err, c[3])
		}
	}
}

func TestOutcomeListsTouchedLinesThatOldDidNotQuote(t *testing.T) {
	t.Parallel()
	_, outcome, err := applyTo("top\nx = one\r\ntwo\nthree + 1\nend\n", "", Edit{Old: "one\ntwo\nthree", New: "z"})
	if err != nil || List(outcome.Unquoted, "") != "\n2\tx = one\n4\tthree + 1" {
		t.Errorf("got %v, %v", outcome, err)
	}
}

func TestCutSplitsNoCharacterOrPlaceholder(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("한[REDACTED-12345678]", 20)
	for focus := range len(line) {
		got := strings.TrimSuffix(strings.TrimPrefix(Cut(line, focus, 100), "[line cut] …"), TruncationMark)
		if strings.NewReplacer("한", "", "[REDACTED-12345678]", "").Replace(got) != "" || len(got) < 60 || len(got) > 130 {
			t.Fatalf("at %d: %q", focus, got)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	content := strings.Repeat("\tif err := step(ctx); err != nil {\r\n\t\treturn err\r\n\t}\r\n", 20000) + "last\r\nline\r\n"
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		if _, _, err := applyTo(content, "", Edit{Old: "last\nline", New: "the end"}); err != nil {
			b.Fatal(err)
		}
	}
}
