package command

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// builtins are the commands that bash runs itself, whatever is on PATH.
const builtins = `. : [ alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs disown echo
	enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd printf pushd pwd
	read readarray readonly return set shift shopt source suspend test times trap true type typeset ulimit umask unalias unset wait`

func isBuiltin(name string) bool { return slices.Contains(strings.Fields(builtins), name) }

// script is what can be known of a shell script before it runs.
type script struct {
	shell, dir string
	env        []string
	programs   []tool.Program
	// dynamic is the first reason found why programs is not the whole story.
	dynamic *msg.Message
	// moved says that a cd has been passed, after which relative paths are uncertain.
	moved bool
}

func parseScript(text, shell, dir string, env []string) (*script, error) {
	s := &script{shell: shell, dir: dir, env: env}
	language := syntax.LangBash
	if !s.isBash() {
		language = syntax.LangPOSIX
		s.flag(msg.New("script.no_bash", "without bash, its programs cannot be fixed in advance"))
	}
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(text), "script")
	if err != nil {
		return nil, fmt.Errorf("nothing ran, as the script cannot be parsed: %s", proc.EscapeInvisible(err.Error()))
	}
	// The parser and the shell might split words or end comments differently at these.
	if proc.EscapeInvisible(text) != text {
		s.flag(msg.New("script.invisible", "it holds control or invisible characters"))
	}
	syntax.Walk(file, s.visit)
	return s, nil
}

func (s *script) isBash() bool { return strings.HasPrefix(filepath.Base(s.shell), "bash") }

func (s *script) flag(reason *msg.Message) {
	if s.dynamic == nil {
		s.dynamic = reason
	}
}

// argv is the shell's command line. It ties each name to the program that was
// declared, so that an earlier command cannot put another in its way on PATH.
func (s *script) argv(text string) []string {
	if !s.isBash() {
		return []string{"sh", "-c", text}
	}
	var pins []string
	for _, program := range s.programs {
		if name := program.Argv[0]; s.dynamic == nil && filepath.IsAbs(program.Executable) && filepath.Base(name) == name {
			pins = append(pins, proc.Join([]string{"hash", "-p", filepath.ToSlash(program.Executable), "--", name})+"; ")
		}
	}
	slices.Sort(pins)
	return []string{"bash", "--noprofile", "--norc", "-c", strings.Join(slices.Compact(pins), "") + text}
}

func (s *script) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		s.call(node)
	case *syntax.Redirect:
		s.redirect(node)
	case *syntax.BinaryCmd, *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.TimeClause:
	case *syntax.ForClause, *syntax.WhileClause:
		s.flag(msg.New("script.loop", "it has a loop"))
	case *syntax.FuncDecl:
		s.flag(msg.New("script.function", "it defines a function"))
	case *syntax.DeclClause:
		s.flag(msg.New("script.declares", "it sets variables with {what}", node.Variant.Value))
	case syntax.Command:
		s.flag(msg.New("script.compound", "it has a compound command that the shell evaluates"))
	}
	return true
}

func (s *script) word(word *syntax.Word) (string, bool) {
	text, literal := proc.Literal(word)
	if !literal {
		s.flag(msg.New("script.expands", "the shell expands {what}", brief(proc.EscapeInvisible(text))))
	}
	return text, literal
}

func (s *script) redirect(r *syntax.Redirect) {
	target, _ := s.word(r.Word)
	switch {
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc:
		s.flag(msg.New("script.input", "it feeds text to a command"))
	case r.N != nil && strings.HasPrefix(r.N.Value, "{"):
		s.flag(msg.New("script.redirect_variable", "a redirection sets a variable"))
	case target == "/dev/null":
	case (r.Op == syntax.DplOut || r.Op == syntax.DplIn) && slices.Contains([]string{"0", "1", "2", "-"}, target):
	default:
		s.flag(msg.New("script.redirects", "it redirects to or from {what}", brief(proc.EscapeInvisible(target))))
	}
}

func (s *script) call(call *syntax.CallExpr) {
	if len(call.Args) == 0 {
		s.flag(msg.New("script.variable", "it sets a shell variable"))
		return
	}
	var program tool.Program
	for _, assign := range call.Assigns {
		value := ""
		if assign.Value != nil {
			value, _ = s.word(assign.Value)
		}
		if assign.Append || assign.Index != nil || assign.Array != nil {
			s.flag(msg.New("script.appends", "it adds to the variable {name}", assign.Name.Value))
		}
		program.Env = append(program.Env, assign.Name.Value+"="+value)
	}
	s.flag(redirecting(program.Env))
	name, known := s.word(call.Args[0])
	program.Argv = []string{name}
	for _, arg := range call.Args[1:] {
		text, _ := s.word(arg)
		program.Argv = append(program.Argv, text)
	}
	if known && isBuiltin(name) {
		program.Executable = "builtin:" + name
		s.builtin(name, program.Argv[1:])
	} else if known {
		program.Executable = s.resolve(name, program.Env)
	}
	s.programs = append(s.programs, program)
}

// resolve returns "" for a program that is not there, as an earlier command may yet install it.
func (s *script) resolve(name string, env []string) string {
	shown := brief(proc.EscapeInvisible(name))
	if filepath.Base(name) == name {
		path, err := proc.LookPath(name, s.dir, proc.SetEnv(s.env, env...))
		if err != nil || strings.HasPrefix(name, "%") {
			s.flag(msg.New("script.not_on_path", "{program} is not on PATH", shown))
		}
		return path
	}
	// Tidying a path with .. in its middle can change its meaning, if a link comes first.
	if filepath.ToSlash(filepath.Clean(name)) != strings.TrimPrefix(name, "./") {
		s.flag(msg.New("script.indirect_path", "the path {path} is roundabout", shown))
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	if s.moved {
		s.flag(msg.New("script.cd_path", "cd changes what {path} means", shown))
		return ""
	}
	return filepath.Join(s.dir, name)
}

// builtin flags those of the shell's own commands that can run code or alter later commands.
func (s *script) builtin(name string, args []string) {
	switch name {
	case ":", "true", "false", "echo", "pwd", "exit", "type":
	case "test", "[":
		// Naming a variable is enough to run code: an array index in the name is evaluated.
		if slices.Contains(args, "-v") || slices.Contains(args, "-R") {
			s.flag(msg.New("script.variable_name", "{program} is given a variable's name", name))
		}
	case "printf":
		if len(args) == 0 || strings.HasPrefix(args[0], "-") || strings.Contains(strings.NewReplacer("%%", "", "%s", "", "%d", "").Replace(args[0]), "%") {
			s.flag(msg.New("script.printf", "printf may set a variable"))
		}
	case "cd":
		s.moved = true
		if len(args) != 1 || strings.HasPrefix(args[0], "-") || !filepath.IsLocal(args[0]) && filepath.Clean(args[0]) != s.dir {
			s.flag(msg.New("script.cd", "cd may leave the working folder"))
		}
	case "set":
		if slices.ContainsFunc(args, func(arg string) bool {
			return arg != "pipefail" && (!strings.HasPrefix(arg, "-") || strings.Trim(arg, "-euxo") != "")
		}) {
			s.flag(msg.New("script.set", "set changes how the shell behaves"))
		}
	default:
		s.flag(msg.New("script.builtin", "it uses the shell's {name}", name))
	}
}
