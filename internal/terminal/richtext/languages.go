package richtext

import (
	"path"
	"slices"
	"strings"
)

// language is what the lexer knows of one.
type language struct {
	regions []region // tried in order
	// special, if set, is asked first for each token, and returns 0 to pass.
	special      func(l *lexer, before, rest string) (size int, kind token)
	words        map[string]token
	inWords      string // what a word may hold besides letters and digits
	sigils       string // what starts a variable, an annotation or a directive
	keys         string // what follows the name of a setting
	anyCase      bool
	capitalTypes bool // a name such as HashMap is a type
}

func (lang language) with(keywords, types, constants string) *language {
	lang.words = map[string]token{}
	for kind, list := range map[token]string{keyword: keywords, typeName: types, constant: constants} {
		for word := range strings.FieldsSeq(list) {
			lang.words[word] = kind
		}
	}
	return &lang
}

// languageFor builds the language that a fence names, as "go", "go title=x" or "cmd/main.go". It returns nil for an unknown one.
func languageFor(info string) *language {
	name := strings.ToLower(strings.TrimLeft(info, "{."))
	if end := strings.IndexAny(name, " \t,{}"); end >= 0 {
		name = name[:end]
	}
	first, _, _ := strings.Cut(name, ":")
	for _, name := range [...]string{first, strings.TrimPrefix(path.Ext(name), ".")} {
		for _, find := range [...]func(string) *language{bracedLanguage, scriptLanguage, dataLanguage} {
			if lang := find(name); lang != nil {
				return lang
			}
		}
	}
	return nil
}

func lineComment(start string) region { return region{start: start, kind: comment} }

func hashComment() region { return region{start: "#", kind: comment, afterSpace: true} }

func blockComment(start, end string) region {
	return region{start: start, end: end, kind: comment, raw: true, multiline: true}
}

func quoted(mark string) region { return region{start: mark, end: mark, kind: literal} }

func longString(mark string) region {
	return region{start: mark, end: mark, kind: literal, multiline: true}
}

func rawString(start, end string) region {
	return region{start: start, end: end, kind: literal, raw: true, multiline: true}
}

// likeC returns C's comments and strings, after others.
func likeC(others ...region) []region {
	character := region{start: "'", end: "'", kind: literal, character: true}
	return slices.Concat(others, []region{lineComment("//"), blockComment("/*", "*/"), quoted(`"`), character})
}

func bracedLanguage(name string) *language {
	const (
		flow    = "if else for while do switch case default break continue return "
		classes = flow + "class enum interface extends implements import package new this super try catch finally throw " +
			"public private protected static final abstract override const async await "
		numbers = "void bool char short int long float double "
	)
	annotated := language{regions: likeC(longString(`"""`)), sigils: "@", capitalTypes: true}
	switch name {
	case "go", "golang":
		return language{regions: likeC(rawString("`", "`"))}.with(
			"break case chan const continue default defer else fallthrough for func go goto if import interface map package range "+
				"return select struct switch type var",
			"any bool byte comparable complex64 complex128 error float32 float64 int int8 int16 int32 int64 rune string "+
				"uint uint8 uint16 uint32 uint64 uintptr",
			"true false nil iota")
	case "c", "h", "cpp", "c++", "cc", "cxx", "hpp", "cuda", "objc", "objective-c":
		return language{regions: likeC(), sigils: "#@", capitalTypes: true}.with(
			flow+"auto catch class const constexpr decltype delete enum explicit extern friend goto inline namespace new noexcept operator "+
				"override private protected public sizeof static struct template this throw try typedef typename union using virtual volatile",
			numbers+"signed unsigned size_t ssize_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t",
			"true false NULL nullptr")
	case "rust", "rs":
		return language{regions: likeC(rawString(`r#"`, `"#`), longString(`"`)), capitalTypes: true}.with(
			"as async await break const continue crate dyn else enum extern fn for if impl in let loop match mod move mut pub ref return "+
				"self static struct super trait type unsafe use where while",
			"bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize",
			"true false None")
	case "javascript", "js", "jsx", "mjs", "cjs", "typescript", "ts", "tsx":
		return language{regions: likeC(longString("`"), quoted("'")), special: scriptToken, sigils: "@", capitalTypes: true}.with(
			classes+"as declare delete export from function in instanceof keyof let namespace of readonly satisfies type typeof var yield",
			"any bigint boolean never number object string symbol unknown void",
			"true false null undefined NaN Infinity")
	case "java", "groovy", "gradle":
		return annotated.with(classes+"assert def instanceof native record sealed synchronized throws transient var volatile",
			numbers+"boolean byte", "true false null")
	case "kotlin", "kt", "kts":
		return annotated.with(classes+"as by companion data fun in init internal is lateinit object open sealed suspend val var when",
			"", "true false null")
	case "scala":
		return annotated.with(classes+"def given implicit lazy match object sealed then trait type using val var with yield", "", "true false null")
	case "csharp", "cs", "c#":
		return annotated.with(classes+"as base delegate event foreach get in internal is lock namespace out partial readonly record ref "+
			"sealed set struct typeof using var virtual where yield", numbers+"byte decimal object string uint ulong", "true false null")
	case "swift":
		return annotated.with(classes+"actor as defer extension func guard in init inout internal is let mutating protocol self some struct "+
			"throws typealias var weak where", "", "true false nil")
	case "dart":
		annotated.regions = likeC(longString(`"""`), longString("'''"), quoted("'"))
		return annotated.with(classes+"as export factory in is late mixin required var with yield", numbers+"dynamic num", "true false null")
	case "zig":
		return annotated.with(flow+"and catch comptime const defer enum errdefer error fn inline or orelse pub struct test try union var",
			"void bool type f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize", "true false null undefined")
	case "php":
		return language{regions: likeC(hashComment(), quoted("'")), sigils: "$", capitalTypes: true}.with(
			classes+"as echo elseif fn foreach function include match namespace require require_once trait use yield",
			"array bool float int mixed string void", "true false null")
	case "protobuf", "proto":
		return annotated.with("enum import map message oneof option optional package repeated reserved returns rpc service stream syntax",
			"bool bytes double float int32 int64 string uint32 uint64", "true false")
	}
	return nil
}

func scriptLanguage(name string) *language {
	strs := []region{hashComment(), quoted(`"`), quoted("'")}
	switch name {
	case "python", "py", "python3", "py3", "pycon", "starlark":
		regions := []region{lineComment("#"), longString(`"""`), longString("'''"), quoted(`"`), quoted("'")}
		return language{regions: regions, sigils: "@", capitalTypes: true}.with(
			"and as assert async await break class continue def del elif else except finally for from global if import in is lambda "+
				"nonlocal not or pass raise return try while with yield",
			"bool bytes dict float int list object set str tuple self cls",
			"True False None")
	case "bash", "sh", "shell", "zsh", "ksh", "fish", "console", "shell-session":
		regions := []region{hashComment(), quoted(`"`), {start: "'", end: "'", kind: literal, raw: true}}
		return language{regions: regions, special: shellToken, inWords: "-./", sigils: "$"}.with(
			"case do done elif else esac export fi for function if in local readonly return then until while", "", "")
	case "powershell", "ps1", "pwsh":
		regions := []region{blockComment("<#", "#>"), hashComment(), {start: `"`, end: `"`, kind: literal, raw: true}, quoted("'")}
		return language{regions: regions, special: shellToken, inWords: "-./", sigils: "$", anyCase: true}.with(
			"catch else elseif finally for foreach function if in param return switch throw try while", "", "")
	case "ruby", "rb":
		return language{regions: strs, sigils: "@$", capitalTypes: true}.with(
			"and begin break case class def do else elsif end ensure for if in module next not or private raise require rescue return "+
				"self super then unless until when while yield", "", "true false nil")
	case "elixir", "ex", "exs":
		return language{regions: append([]region{longString(`"""`)}, strs...), sigils: "@:", capitalTypes: true}.with(
			"alias and case cond def defmacro defmodule defp defstruct do else end fn for if import in not or receive require rescue "+
				"try unless use when with", "", "true false nil")
	case "lua":
		return language{regions: []region{blockComment("--[[", "]]"), lineComment("--"), rawString("[[", "]]"), quoted(`"`), quoted("'")}}.with(
			"and break do else elseif end for function goto if in local not or repeat return then until while", "", "true false nil")
	case "r":
		return language{regions: strs}.with("break else for function if in next repeat return while", "", "TRUE FALSE NULL NA NaN Inf")
	case "sql", "sqlite", "mysql", "postgres", "postgresql", "psql":
		return language{regions: []region{lineComment("--"), blockComment("/*", "*/"), rawString("'", "'")}, anyCase: true}.with(
			"add all alter and as asc begin between by cascade case check column commit conflict constraint create cross default delete "+
				"desc distinct do drop else end exists foreign from full group having if in index inner insert into is join key left like "+
				"limit not offset on or order outer over partition primary references returning right rollback select set table then "+
				"trigger union unique update using values view when where with",
			"bigint blob boolean char date decimal float int integer json jsonb numeric real serial text timestamp timestamptz uuid varchar",
			"true false null")
	case "dockerfile", "docker", "containerfile":
		return language{regions: strs, inWords: "-./", sigils: "$"}.with(
			"ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL ONBUILD RUN SHELL STOPSIGNAL USER VOLUME WORKDIR", "", "")
	case "makefile", "make", "mk":
		variable := region{start: "$(", end: ")", kind: typeName}
		return language{regions: append(strs, variable), inWords: "-./%", keys: ":="}.with(
			"define else endef endif export ifdef ifeq ifndef ifneq include", "", "")
	}
	return nil
}

func dataLanguage(name string) *language {
	settings := []region{hashComment(), longString(`"""`), quoted(`"`), {start: "'", end: "'", kind: literal, raw: true, afterSpace: true}}
	switch name {
	case "json", "jsonc", "json5", "jsonl", "ndjson":
		return language{regions: likeC(quoted("'")), keys: ":"}.with("", "", "true false null")
	case "yaml", "yml":
		return language{regions: settings, inWords: "-./", keys: ":", sigils: "&*"}.with("", "", "true false null")
	case "toml", "ini", "cfg", "conf", "env", "dotenv", "properties":
		settings = append(settings, region{start: ";", kind: comment, afterSpace: true})
		return language{regions: settings, special: sectionToken, inWords: "-.", keys: "="}.with("", "", "true false")
	case "hcl", "terraform", "tf":
		return language{regions: likeC(hashComment()), inWords: "-", keys: "="}.with(
			"data for if in locals module output provider resource terraform variable", "", "true false null")
	case "graphql", "gql":
		return language{regions: settings, sigils: "$@", capitalTypes: true}.with(
			"enum extend fragment implements input interface mutation on query scalar schema subscription type union", "", "true false null")
	case "css", "scss", "less":
		regions := []region{blockComment("/*", "*/"), {start: "//", kind: comment, afterSpace: true}, quoted(`"`), quoted("'")}
		return &language{regions: regions, inWords: "-", keys: ":", sigils: "@$#."}
	case "html", "htm", "xml", "svg", "vue", "svelte":
		return &language{regions: []region{blockComment("<!--", "-->"), rawString(`"`, `"`), quoted("'")}, special: markupToken}
	case "diff", "patch":
		return &language{special: diffToken}
	}
	return nil
}
