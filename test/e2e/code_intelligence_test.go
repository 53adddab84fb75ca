package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

// withServer puts a language server that test/language-servers/install has installed on the user's PATH.
func (u *user) withServer(name string) {
	u.Helper()
	u.needSandbox()
	bin, err := filepath.Abs(filepath.Join("../../.cache/language-servers", name, "bin"))
	if _, missing := os.Stat(filepath.Join(bin, name)); err != nil || missing != nil {
		testenv.Missing(u, name+" (run test/language-servers/install)")
	}
	u.unset("PATH")
	u.env = append(u.env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func outline(path string) modeltest.Call { return call("symbols", args{"path": path}) }

func lookUp(path, symbol string) modeltest.Call {
	return call("symbols", args{"path": path, "symbol": symbol})
}

func renameSymbol(path, symbol, to string) modeltest.Call {
	return call("symbols", args{"path": path, "symbol": symbol, "rename_to": to})
}

// checked is a reply of changes and then an outline, which waits for their check on however slow a machine.
func checked(path string, changes ...modeltest.Call) turn {
	return calls(append(changes, outline(path))...)
}

// ranSomething spares a model the reminder that it has not run its changes.
func ranSomething() turn { return calls(argv("sleep", "0")) }

// step returns the results of the model's reply of that number, from 0, as one text.
func (u *user) step(number int) string {
	u.Helper()
	requests := u.model.Requests()
	var texts []string
	for _, result := range requests[number+1].Results[len(requests[number].Results):] {
		texts = append(texts, result.Text)
	}
	return strings.Join(texts, "\n")
}

func (u *user) act() outcome {
	u.Helper()
	return u.run("--trust", "--approve", "auto", "go").want(0)
}

// goProject imports nothing, so that gopls has no standard library to read first.
func goProject() files {
	return files{
		"go.mod":          "module shop\n\ngo 1.22\n",
		"price/price.go":  "package price\n\n// Total adds.\nfunc Total(a, b int) int { return a + b }\n\ntype Cart struct {\n\tItems int\n}\n\nfunc (c *Cart) Total() int { return c.Items }\n",
		"order/주문 one.go": "package order\r\n\r\nimport \"shop/price\"\r\n\r\nvar Label, Sum = \"합계 😀\", price.Total(1, 2)\r\n",
		"old/old.go":      "package old\n\nvar Broken int = \"before\"\n",
	}
}

func TestAnEditsResultHasOnlyTheErrorsThatItCaused(t *testing.T) {
	const price = "price/price.go"
	u := newUser(t, goProject(),
		checked(price, edit(price, "Total(a, b int)", "Total(a, b, c int)")),
		checked(price, edit("old/old.go", "package old\n", "package old\n\n// Moved down.\n")),
		checked(price, edit(price, "Total(a, b, c int)", "Total(a, b int)")),
		calls(script(`printf 'package price\n\nfunc Extra() int { return 1 }\n' > price/extra.go; echo 'var Worse = missing' >> old/old.go`)),
		checked(price, write("order/new.go", "package order\n\nimport \"shop/price\"\n\nvar A = price.Extra()\nvar B = price.Absent()\n")),
		checked(price, call("delete_file", args{"path": "price/extra.go"})),
		checked(price, call("move_file", args{"from": "old/old.go", "to": "old/older.go"})),
		ranSomething(), say("done"))
	u.withServer("gopls")
	u.act().want(0, "1 new error: order/주문 one.go:5: not enough arguments")
	contains(t, u.step(0), "gopls finds 1 new error", "order/주문 one.go:5: not enough arguments in call to price.Total")
	lacks(t, u.step(1)+u.step(2)+u.step(3)+u.step(6), "gopls finds")
	contains(t, u.step(4), "gopls finds 1 new error", "order/new.go:6: undefined: price.Absent")
	contains(t, u.step(5), "gopls finds 1 new error", "order/new.go:5: undefined: price.Extra")
	u.eachRequestExtendsTheLast()
}

func TestARenameIsAProposalThatCanBeUndone(t *testing.T) {
	const price, order = "price/price.go", "order/주문 one.go"
	before := goProject()
	u := newUser(t, before,
		calls(read(order), outline(price), lookUp(order, "Total"), lookUp(price, "Total"), lookUp(price, "Cart.Total")),
		calls(renameSymbol(order, "Total", "Cart")),
		calls(edit(price, "a + b", "b + a"), renameSymbol(order, "Total", "Add")),
		calls(renameSymbol(order, "Total", "Add")),
		calls(edit(order, "(1, 2)", "(3, 4)")),
		ranSomething(), say("done"))
	u.withServer("gopls")
	u.act()
	contains(t, u.step(0), "4: func Total(a, b int) int", "6-8: type Cart struct\n  7: Items int", "Definition:\nprice/price.go:4:", "Total adds.",
		"References (1):\norder/주문 one.go:5: var Label", "Total means 2 things", "Definition:\nprice/price.go:10:")
	contains(t, u.step(1), "gopls refuses", "conflicts")
	contains(t, u.step(2), "a reply of its own", "Not applied")
	contains(t, u.step(3), "Renamed Total to Add in 2 files", "Total still stands on 1 line")
	u.has(files{
		price: strings.Replace(before[price], "Total", "Add", 2),
		order: strings.Replace(before[order], "Total(1, 2)", "Add(3, 4)", 1),
	})
	u.ambit("undo", "--yes").want(0)
	u.has(before)

	// It passes the gate like an edit, while looking needs no approval.
	u.model.Add(calls(lookUp(order, "Total"), renameSymbol(order, "Total", "Add")), say("done"))
	u.run("--trust", "--approve", "ask", "go")
	u.results("References (1)", "Denied")
	testenv.Write(t, u.dir, files{".claude/settings.json": `{"permissions": {"deny": ["Edit"]}}`})
	u.model.Add(calls(lookUp(order, "Total"), renameSymbol(order, "Total", "Add")), say("done"))
	u.run("--trust", "--approve", "auto", "go")
	u.results("References (1)", "Denied by the rule")
	u.has(before)
}

func TestAHookForEditsSeesEachFileOfARename(t *testing.T) {
	const price = "price/price.go"
	content := goProject()
	content[".claude/settings.json"] = hookFile(files{
		"PreToolUse Edit":  `if grep '"file_path":"[^"]*/order/' | grep -q '"new_string":"var Label.*price.Add('; then echo "order is locked" >&2; exit 2; fi`,
		"PostToolUse Edit": `grep -o '"path":"[^"]*"' >> formatted`,
	})
	u := newUser(t, content, calls(renameSymbol(price, "Cart", "Basket")), calls(renameSymbol("order/주문 one.go", "Total", "Add")),
		calls(renameSymbol("order/주문 one.go", "Total", "Plus")), ranSomething(), say("done"))
	u.withServer("gopls")
	u.trustHooks()
	u.act()
	contains(t, u.step(1), "Denied by a hook", "order is locked")
	u.has(files{"formatted": `"path":"price/price.go"` + "\n" + `"path":"order/주문 one.go"` + "\n" + `"path":"price/price.go"` + "\n"})
}

func TestARenameSaysThatItCouldNotLookAtRestrictedFiles(t *testing.T) {
	content := goProject()
	maps.Copy(content, files{"price/hidden.go": "package price\n\nvar private Cart\n", ".claude/settings.json": `{"permissions": {"deny": ["Read(price/hidden.go)"]}}`})
	u := newUser(t, content, calls(renameSymbol("price/price.go", "Cart", "Basket")), ranSomething(), say("done"))
	u.withServer("gopls")
	u.act()
	contains(t, u.step(0), "Renamed Cart to Basket in 1 file", "Not looked at: 1 source file,")
	lacks(t, u.step(0), "private")
}

func TestTypeScriptServersFindABreakAndRename(t *testing.T) {
	for _, server := range []string{"typescript-language-server", "tsc"} {
		t.Run(server, func(t *testing.T) {
			const price, order = "src/price.ts", "src/my order/주문.ts"
			before := files{
				"tsconfig.json": `{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}, "include": ["src"]}`,
				price:           "\uFEFFexport function total(a: number): number {\n  return a\n}\nexport const password = \"vX9q2LmZ8rT4\"\n",
				order:           "import { total } from '../price'\r\nexport const sum = ['합계 😀', total(1)]\r\nexport const old: number = 'before'\r\n",
				"src/other.ts":  "export const total = 1\n",
			}
			u := newUser(t, before,
				checked(price, edit(price, "(a: number)", "(a: number, b: number)")),
				checked(price, edit(price, "(a: number, b: number)", "(a: number)")),
				calls(script(`echo "import { total } from './price'; total(2)" > src/late.ts`)),
				calls(lookUp(order, "total"), lookUp(price, "password")),
				checked(price, renameSymbol(order, "total", "add")),
				checked(price, write("src/new.ts", "import { password } from './price'\nexport const guess: 'no' = password\n")),
				ranSomething(), say("done"))
			u.withServer(server)
			u.act()
			contains(t, u.step(0), server+" finds 1 new error", "src/my order/주문.ts:2: Expected 2 arguments, but got 1.", "1-3: export function total")
			contains(t, u.step(3), "Definition:\nsrc/price.ts:1:", "src/late.ts:1:", "주문.ts:2:")
			lacks(t, u.step(1)+u.step(4), " finds ")
			contains(t, u.step(5), "src/new.ts:2: Type '\"[REDACTED-")
			lacks(t, u.step(3)+u.step(5), "vX9q2LmZ8rT4")
			u.has(files{
				price: strings.Replace(before[price], "total", "add", 1), order: strings.ReplaceAll(before[order], "total", "add"),
				"src/late.ts": "import { add } from './price'; add(2)\n", "src/other.ts": before["src/other.ts"],
			})
		})
	}
}

func TestALateErrorComesWithTheNextResultFromAConfinedServer(t *testing.T) {
	const price = "price/price.go"
	content := goProject()
	maps.Copy(content, files{".secrets/tracked.txt": "private", "denied.txt": "private", ".claude/settings.json": `{"permissions": {"deny": ["Read(denied.txt)"]}}`})
	u := newUser(t, content,
		calls(edit(price, "Total(a, b int)", "Total(a, b, c int)")),
		calls(script("touch start"), outline(price)),
		calls(script(`cat "$TMPDIR/seen"`)),
		ranSomething(), say("done"))
	u.withServer("gopls")
	testenv.Write(t, u.dir, files{".env": "NAME=private\n", "tools/gopls": `#!/bin/sh
{ cat .env .secrets/tracked.txt denied.txt go.mod; touch written; } > "$TMPDIR/seen" 2>&1
until [ -e start ]; do sleep 0.1; done
exec gopls`})
	if err := os.Chmod(filepath.Join(u.dir, "tools/gopls"), 0o755); err != nil {
		t.Fatal(err)
	}
	u.ambit("lsp", "add", "mine", "--files", "go", "--", "tools/gopls").want(0, "mine: ")
	u.act()
	contains(t, u.step(0), "Edited price/price.go.\n[mine is still checking.")
	contains(t, u.step(1), "mine finds 1 new error after your earlier change", "not enough arguments")
	contains(t, u.step(2), "module shop", "Read-only file system")
	lacks(t, u.step(2), "private", "new error")
	u.has(files{"written": ""})
	u.eachRequestExtendsTheLast()
}

func TestACrashingServerIsSilentAndThenLeftAlone(t *testing.T) {
	var turns []turn
	for name := range strings.FieldsSeq("a b c d e") {
		turns = append(turns, checked("main.x", write(name+".x", name)))
	}
	u := newUser(t, files{"main.x": "x"}, append(turns, calls(script(`wc -l < "$TMPDIR/starts"`)), say("done"))...)
	u.needSandbox()
	u.ambit("lsp", "add", "broken", "--files", "x", "--", "sh", "-c", `echo >> "$TMPDIR/starts"; echo nonsense; exit 1`).want(0)
	u.act()
	lacks(t, u.lastRequest().Results[0].Text, "finds", "crashed")
	contains(t, u.step(0), "broken has crashed")
	contains(t, u.step(4), "no language server that works here")
	if starts := strings.Fields(u.step(5)); !slices.Contains(starts, "3") {
		t.Errorf("it was started %v times", starts)
	}
}

func TestTheToolIsOfferedOnlyWhereAServerApplies(t *testing.T) {
	u := newUser(t, files{"main.x": "x", "bin/gopls": "#!/bin/sh\n", "main.go": "package main\n"})
	u.needSandbox()
	u.unset("PATH")
	u.env = append(u.env, "PATH="+filepath.Join(u.dir, "bin")+":/usr/bin:/bin")
	if err := os.Chmod(filepath.Join(u.dir, "bin/gopls"), 0o755); err != nil {
		t.Fatal(err)
	}
	offered := func(want bool, arguments ...string) {
		t.Helper()
		u.model.Add(say("done"))
		u.run(append(arguments, "go")...).want(0)
		if got := strings.Contains(u.lastRequest().Field("tools"), `"symbols"`); got != want {
			t.Errorf("offered with %v: %v", arguments, got)
		}
	}
	lacks(t, u.ambit("doctor").stdout, u.dir+"/bin/gopls") // a workspace cannot supply a server
	u.ambit("lsp", "add", "mine", "--files", "x", "--", "cat").want(0)
	contains(t, u.ambit("doctor").stdout, "/cat, for .x")
	offered(false) // the folder is not trusted
	offered(true, "--trust")
	offered(false, "--trust", "--sandbox", "off")
	u.ambit("lsp", "off").want(0, "switched off")
	offered(false, "--trust")
	u.ambit("lsp", "remove", "mine").want(0)
	u.ambit("lsp", "remove", "mine").want(1, "no language server named")
}

func TestAWritingSubagentGetsTheErrorsOfItsOwnWorktree(t *testing.T) {
	const price = "price/price.go"
	content := goProject()
	content[".claude/agents/writer.md"] = "---\nname: writer\ndescription: Writes.\ntools: edit_file, symbols\n---\nWrite.\n"
	u := newUser(t, content,
		calls(call("delegate", args{"agent": "writer", "task": "break it"})),
		checked(price, edit(price, "Total(a, b int)", "Total(a, b, c int)")), say("broken"),
		calls(outline(price)), ranSomething(), say("done"))
	u.withServer("gopls")
	u.act()
	const found = "change:]\norder/주문 one.go:5: not enough arguments"
	for _, request := range []request{u.model.Requests()[2], u.lastRequest()} {
		var all strings.Builder
		for _, result := range request.Results {
			all.WriteString(result.Text)
		}
		if strings.Count(all.String(), found) != 1 {
			t.Errorf("the error is not told once:\n%s", &all)
		}
	}
}
