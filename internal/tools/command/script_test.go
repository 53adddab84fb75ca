//go:build unix

package command

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func parse(t *testing.T, text string) *script {
	t.Helper()
	parsed, err := parseScript(text, "/bin/bash", "/project", []string{"PATH=" + os.Getenv("PATH")})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestEachSimpleCommandOfAScriptIsDeclared(t *testing.T) {
	t.Parallel()
	got := parse(t, "set -euo pipefail\n# a comment\nA='1 2' ./check \"a b\" 2>&1 | cat -n >/dev/null && (cd sub; echo '$x' || ! /bin/ls)")
	want := []tool.Program{
		{Executable: "builtin:set", Argv: []string{"set", "-euo", "pipefail"}},
		{Executable: "/project/check", Argv: []string{"./check", "a b"}, Env: []string{"A=1 2"}},
		{Executable: testenv.Program(t, "cat"), Argv: []string{"cat", "-n"}},
		{Executable: "builtin:cd", Argv: []string{"cd", "sub"}},
		{Executable: "builtin:echo", Argv: []string{"echo", "$x"}},
		{Executable: "/bin/ls", Argv: []string{"/bin/ls"}},
	}
	if !reflect.DeepEqual(got.programs, want) || got.dynamic != nil {
		t.Errorf("got %+v, dynamic: %s", got.programs, got.dynamic)
	}
}

func TestWhatOnlyTheShellCanTellIsDynamic(t *testing.T) {
	t.Parallel()
	for text := range strings.SplitSeq(`ls $A;;$A;;ls "$(cat a)";;ls *.go;;ls {a,b};;ls ~;;ls $((1));;cat <(ls);;ls >out;;ls &>out;;ls >&out;;cat <in;;cat <<<a;;ls {fd}>/dev/null;;`+
		`f() { ls; };;for a in b; do ls; done;;while ls; do :; done;;case a in esac;;[[ a ]];;((a));;let a;;coproc ls;;eval ls;;source a;;. a;;exec ls;;command ls;;trap ls EXIT;;`+
		`alias ls=rm;;hash -p /bin/rm ls;;export A=b; ls;;A=b; ls;;PATH=/a ls;;LD_PRELOAD=a ls;;A=$B ls;;A+=b ls;;cd sub; ./a;;cd ..; ls;;cd /; ls;;cd; ls;;cd -; ls;;`+
		`set -a;;set -o posix;;test -v 'a[$(ls)]';;printf -v a b;;printf %n PATH;;read a;;no-such-program;;link/../a;;`+"cat <<E\na\nE;;ls `ls`;;ls a\rb", ";;") {
		if parse(t, text).dynamic == nil {
			t.Errorf("%q passes for static", text)
		}
	}
}

func TestCommandsInsideDynamicPartsAreStillListed(t *testing.T) {
	t.Parallel()
	got := parse(t, `for f in *; do echo "$(cat $f)"; done`).programs
	if len(got) != 2 || got[1].Executable != testenv.Program(t, "cat") || got[1].Argv[1] != "$f" {
		t.Errorf("got %+v", got)
	}
}
