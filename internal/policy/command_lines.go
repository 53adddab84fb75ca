package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ambit/internal/proc"
	"ambit/internal/tool"
)

// These stand for what only the running shell knows: a part of one word, or any number of words.
const (
	unknownWord  = "\x01"
	unknownWords = "\x02"
)

const (
	// wrappers run a command that is among their arguments.
	wrappers = `env sudo doas time timeout nice ionice nohup setsid stdbuf command builtin exec xargs find watch flock chrt taskset
		strace busybox parallel npx bunx uvx`
	// runners do so after the word run, exec, dlx or x.
	runners = "uv poetry pipenv pdm hatch conda pixi npm pnpm yarn bun bundle mise direnv"
	shells  = "sh bash zsh dash ksh ash fish"
	// maxLines bounds the work for one command. Beyond it, the command may be anything.
	maxLines = 5000
)

// commandLines is what a command could run, as far as its own text shows. It does not look into files that the command runs.
type commandLines struct {
	// lines has each program with its arguments, joined by spaces, in each way that a rule could name it.
	lines []string
	// words has every argument and redirection, and written the files that redirections write.
	words, written []string
}

func linesOf(command *tool.Command) (found commandLines) {
	if command == nil {
		return found
	}
	input := command.Stdin
	if command.Input != nil {
		typed := typedLines(command.Input)
		found.typed(typed)
		input = asShellInput(typed)
	}
	if command.Script != "" {
		found.script(command.Script, input)
	} else {
		found.program(command.Argv, input)
	}
	return found
}

// script adds all the programs of a script, which is given input.
func (c *commandLines) script(text, input string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || strings.ContainsAny(text, unknownWord+unknownWords) {
		c.lines = append(c.lines, unknownWords)
		return
	}
	c.lines = append(c.lines, strings.Join(strings.Fields(text), " "))
	piped := map[*syntax.Stmt]bool{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			piped[node.Y] = node.Op == syntax.Pipe || node.Op == syntax.PipeAll
		case *syntax.Stmt:
			if piped[node] {
				c.statement(node, unknownWords)
			} else {
				c.statement(node, input)
			}
		}
	}
}

func (c *commandLines) statement(statement *syntax.Stmt, input string) {
	for _, redirect := range statement.Redirs {
		target := wordText(redirect.Word)
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			if redirect.Hdoc != nil {
				input = quotedText(redirect.Hdoc.Parts)
			}
		case syntax.WordHdoc:
			input = target
		case syntax.RdrIn:
			c.words = append(c.words, target)
		default:
			c.words, c.written = append(c.words, target), append(c.written, target)
		}
	}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		var argv []string
		for _, word := range call.Args {
			argv = append(argv, wordText(word))
		}
		c.program(argv, input)
	}
}

func (c *commandLines) program(argv []string, input string) {
	if len(argv) == 0 {
		return
	}
	c.words = append(c.words, argv...)
	c.simple(argv, input)
	name := programName(argv[0])
	runs := func(word string) bool { return among("run exec dlx x", word) }
	if !among(wrappers, name) && (!among(runners, name) || !slices.ContainsFunc(argv, runs)) {
		return
	}
	if name == "xargs" || name == "parallel" {
		argv = append(slices.Clip(argv), unknownWords)
	}
	// Which of a wrapper's words begins the command depends on its options, so each may. Only find marks it.
	for i := 1; i < len(argv); i++ {
		rest := argv[i:]
		switch {
		case name == "find" && !among("-exec -execdir -ok -okdir", argv[i-1]):
		case name == "find":
			c.program(foundArguments(rest), input)
		case strings.HasPrefix(rest[0], "-") || isAssignment(rest[0]):
		case strings.HasPrefix(rest[0], unknownWords) && slices.ContainsFunc(argv[1:i], mayBeProgram):
		case strings.Contains(rest[0], " ") && among("env watch flock parallel npx", name):
			c.script(rest[0], input)
		default:
			c.simple(rest, input)
		}
	}
}

// foundArguments returns the command that find runs, given the words after -exec.
func foundArguments(words []string) (argv []string) {
	for _, word := range words {
		if word == ";" || word == "+" {
			break
		}
		argv = append(argv, strings.ReplaceAll(word, "{}", unknownWord))
	}
	return argv
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && syntax.ValidName(name)
}

// mayBeProgram is false for a wrapper's options, durations and variables.
func mayBeProgram(word string) bool {
	return strings.IndexAny(word, "-0123456789") != 0 && !isAssignment(word)
}

// simple adds one program, by its path and by its name, and with the options before a subcommand left out.
func (c *commandLines) simple(argv []string, input string) {
	if len(c.lines) > maxLines {
		c.lines[maxLines] = unknownWords
		return
	}
	name, args := programName(argv[0]), argv[1:]
	add := func(program string, args []string) {
		c.lines = append(c.lines, strings.Join(append([]string{program}, args...), " "))
	}
	add(argv[0], args)
	add(name, args)
	for i := 1; i < len(args) && (isOption(args[i-1]) || i > 1 && isOption(args[i-2])); i++ {
		if !isOption(args[i]) {
			add(name, args[i:])
		}
	}
	switch {
	case name == "eval":
		c.script(strings.Join(args, " "), input)
	case name == "trap" && len(args) > 1 && !isOption(args[0]):
		c.script(args[0], input)
	case among(shells, name):
		c.shell(args, input)
	}
}

// shell adds the script that a shell is given after -c, or as its input.
func (c *commandLines) shell(args []string, input string) {
	has := func(letter string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			return isOption(arg) && !strings.HasPrefix(arg, "--") && strings.Contains(arg, letter)
		})
	}
	for i, arg := range args {
		isValue := i > 0 && isOption(args[i-1]) && strings.HasSuffix(strings.ToLower(args[i-1]), "o")
		if isOption(arg) || isValue {
			continue
		}
		if has("c") {
			c.script(arg, input)
		}
		if !has("s") && arg != "/dev/stdin" {
			return
		}
	}
	c.script(input, "")
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

func among(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func programName(word string) string {
	return strings.TrimSuffix(path.Base(filepath.ToSlash(word)), ".exe")
}

// wordText is a word without its quoting, and with a mark for each part that the shell works out.
func wordText(word *syntax.Word) string {
	if text, literal := proc.Literal(word); literal {
		return text
	}
	var text strings.Builder
	for _, part := range word.Parts {
		known, literal := proc.Literal(&syntax.Word{Parts: []syntax.WordPart{part}})
		quoted, isQuoted := part.(*syntax.DblQuoted)
		plain, isPlain := part.(*syntax.Lit)
		switch {
		case literal:
			text.WriteString(known)
		case isQuoted:
			text.WriteString(quotedText(quoted.Parts))
		case !isPlain || strings.Contains(plain.Value, "{") && plain.Value != "{}":
			text.WriteString(unknownWords)
		case strings.Contains(plain.Value, "[") && len(plain.Value) > 1:
			text.WriteString(unknownWord)
		default:
			text.WriteString(strings.NewReplacer("*", unknownWord, "?", unknownWord, `\`, "").Replace(plain.Value))
		}
	}
	return text.String()
}

func quotedText(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		variable, isVariable := part.(*syntax.ParamExp)
		if plain, isPlain := part.(*syntax.Lit); isPlain {
			text.WriteString(plain.Value)
		} else if isVariable && (variable.Index != nil || variable.Param != nil && variable.Param.Value == "@") {
			text.WriteString(unknownWords)
		} else {
			text.WriteString(unknownWord)
		}
	}
	return text.String()
}
