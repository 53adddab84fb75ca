// Package messages checks each msg.New in the source against its Korean.
package messages

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ambit/internal/msg"
)

const koreanFile = "internal/msg/messages.ko.json"

// english maps every code in the source to its text.
func english(t *testing.T) map[string]string {
	t.Helper()
	texts, files := map[string]string{}, token.NewFileSet()
	err := filepath.WalkDir("../../internal", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && makesMessage(file, call) {
				record(t, texts, files.Position(call.Pos()), call.Args)
			}
		}
		return nil
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("%d codes: %v", len(texts), err)
	}
	return texts
}

func makesMessage(file *ast.File, call *ast.CallExpr) bool {
	switch function := call.Fun.(type) {
	case *ast.Ident:
		return file.Name.Name == "msg" && function.Name == "New"
	case *ast.SelectorExpr:
		from, ok := function.X.(*ast.Ident)
		return ok && from.Name == "msg" && function.Sel.Name == "New"
	}
	return false
}

func record(t *testing.T, texts map[string]string, at token.Position, args []ast.Expr) {
	t.Helper()
	code, literalCode := literal(args[0])
	text, literalText := literal(args[1])
	names := parameters(text)
	switch earlier, seen := texts[code]; {
	case !literalCode || !literalText:
		t.Errorf("%s: write the code and the text as literals, and pass what varies as a parameter", at)
	case seen && earlier != text:
		t.Errorf("%s: %s already stands for %q", at, code, earlier)
	case len(names) != len(args)-2:
		t.Errorf("%s: %s has %d arguments for the parameters %v", at, code, len(args)-2, names)
	default:
		texts[code] = text
	}
}

// literal reads a string literal, or a sum of them.
func literal(expr ast.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(expr.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftOK := literal(expr.X)
		right, rightOK := literal(expr.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}

func parameters(text string) []string {
	var names []string
	for place := range msg.Placeholders(text) {
		names = append(names, place.Name)
	}
	slices.Sort(names)
	return names
}

func TestEveryCodeHasItsKoreanAndNoKoreanIsLeftOver(t *testing.T) {
	source, err := os.ReadFile("../../" + koreanFile)
	if err != nil {
		t.Fatal(err)
	}
	var korean map[string]string
	if err := json.Unmarshal(source, &korean); err != nil {
		t.Fatal(err)
	}
	prose, hangul := regexp.MustCompile(`[a-z]{2} [a-z]{2}`), regexp.MustCompile(`\p{Hangul}`)
	for code, text := range english(t) {
		translation, found := korean[code]
		got, want := slices.Compact(parameters(translation)), slices.Compact(parameters(text))
		switch {
		case !found:
			t.Errorf("%s lacks %s: %q", koreanFile, code, text)
		case !slices.Equal(got, want):
			t.Errorf("the Korean of %s uses %v, but the code has %v", code, got, want)
		case prose.MatchString(text) && !hangul.MatchString(translation):
			t.Errorf("the Korean of %s is not Korean: %q", code, translation)
		}
		delete(korean, code)
	}
	for code := range korean {
		t.Errorf("%s has %s, which no msg.New makes", koreanFile, code)
	}
}
