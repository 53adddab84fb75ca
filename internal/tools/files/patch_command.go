package files

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ambit/internal/edit"
	"ambit/internal/llm"
)

var errPatchInScript = errors.New("apply_patch is a tool here, not a program, so nothing was run. " +
	"Call the apply_patch tool with the patch, with paths from the workspace's top, and send any other command separately")

// patchInCommand takes a call of run_command that only runs apply_patch, as models are trained to, and returns the patch as arguments.
func patchInCommand(call llm.Call) (arguments string, err error) {
	var in struct {
		Argv               []string
		Script, Stdin, Cwd string
	}
	if call.Name != "run_command" || !strings.Contains(call.Arguments, edit.PatchStart) || json.Unmarshal([]byte(call.Arguments), &in) != nil {
		return "", nil //nolint:nilerr // run_command reports arguments that do not fit
	}
	if len(in.Argv) == 3 && slices.Contains([]string{"bash", "sh", "zsh"}, path.Base(in.Argv[0])) {
		in.Script = in.Argv[2]
	}
	var patch string
	if len(in.Argv) > 0 && isPatchProgram(in.Argv[0]) {
		patch = cmp.Or(strings.Join(in.Argv[1:], "\n"), in.Stdin)
	} else if patch, err = patchInScript(in.Script, in.Stdin); patch == "" {
		return "", err
	}
	if path.Clean(in.Cwd) != "." {
		return "", errPatchInScript
	}
	encoded, err := json.Marshal(patchInput{patch})
	return string(encoded), err
}

func isPatchProgram(name string) bool { return name == llm.PatchTool || name == "applypatch" }

// patchInScript returns nothing for a script that does not run apply_patch. It takes a here-document as written, unexpanded.
func patchInScript(script, stdin string) (string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return "", nil //nolint:nilerr // the shell reports it
	}
	runsPatch := func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		return ok && len(call.Args) > 0 && isPatchProgram(call.Args[0].Lit())
	}
	found := false
	syntax.Walk(file, func(node syntax.Node) bool {
		found = found || runsPatch(node)
		return !found
	})
	if !found {
		return "", nil
	}
	only := file.Stmts[0]
	if len(file.Stmts) > 1 || !runsPatch(only.Cmd) || len(only.Cmd.(*syntax.CallExpr).Args) > 1 {
		return "", errPatchInScript
	}
	if slices.ContainsFunc(only.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.Hdoc }) {
		return script, nil // ParsePatch skips the lines around a patch
	}
	if stdin == "" {
		return "", errPatchInScript
	}
	return stdin, nil
}
