package redact

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

const random = "q7Zp2Lm9Xc4Vb8Nk1Jh5Gf3Ds6Aw0ErTy7Ui2Op9"

func newMasker() *Masker { return New([]byte("test key")) }

// keyBody returns the lines of a made-up private key; the last is short.
func keyBody() []string {
	raw := make([]byte, 48*5+7)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(raw) // it never fails
	var lines []string
	for text := base64.StdEncoding.EncodeToString(raw); text != ""; {
		n := min(len(text), 64)
		lines, text = append(lines, text[:n]), text[n:]
	}
	return lines
}

func pem(lineStart, lineEnd string) string {
	lines := append(append([]string{"-----BEGIN RSA PRIVATE KEY-----"}, keyBody()...), "-----END RSA PRIVATE KEY-----")
	return lineStart + strings.Join(lines, lineEnd+lineStart) + lineEnd
}

func TestSecretsAreMaskedAndTheTextAroundThemKept(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"key ", "sk-ant-api03-" + random, " end"},
		{"(", "sk-" + random, ")."},
		{`"a\n`, "ghp_" + random, `"`},
		{"\x1b[31m", "github_pat_" + random, "\x1b[0m"},
		{"id ", "AKIA" + "ABCDEFGHIJKL2345", ","},
		{"?key=", "AIza" + random, "&x=1"},
		{"", "xoxb-" + "1234567890-" + random, ""},
		{"jwt ", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random, "."},
		{"Authorization: Bearer ", random, "\r\n"},
		{"postgres://app:", "s3cr@t!", "@db:5432/app"},
		{`password = "`, "hunter22", `"`},
		{`apiKey := "`, "correct-horse-battery", `" // old`},
		{`{"client_secret": "`, random, `"}`},
		{`{\"password\":\"`, "hunter22", `\"}`},
		{`'api_key' => '`, "abc123def456", `',`},
		{`password: str = "`, "hunter22", `"`},
		{`env["GH_TOKEN"] = "`, "abc123def456", `"`},
		{"export DB_PASSWORD=", "swordfish", "\n"},
		{"AWS_SECRET_ACCESS_KEY=", "/" + random, "\n"},
		{"aws_secret_access_key = ", random, "\n"},
		{"  password: ", "hunter22", " # prod\n"},
		{"mysql --password=", "hunter22", " db"},
		{"https://h/x?access_token=", "abc123def456", "&a=b"},
		{"origin https://", random, "@git.example.test/a.git (fetch)"},
		{"http.extraheader=AUTHORIZATION: basic ", base64.StdEncoding.EncodeToString([]byte("me:hunter22")), "\n"},
		{"+STRIPE_KEY=", random, "\n"},
		{"-STRIPE_KEY=", "dummy-value-0123", "\n"},
		{"AZURE_OPENAI_KEY=", strings.Repeat("0a1b2c3d", 4), "\n"},
		{"- name: DB_PASSWORD\r\n  value: ", "hunter22", "\r\n- name: HOST\r\n  value: server22\r\n"},
		{"<password>", "hunter22", "</password>"},
	} {
		masker := newMasker()
		want := c[0] + masker.placeholder(c[1]) + c[2]
		if got := masker.Mask(c[0] + c[1] + c[2]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if again := masker.Mask(want); again != want {
			t.Errorf("masking twice gave %q", again)
		}
	}
}

func TestOrdinaryCodeIsLeftAlone(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`password = os.Getenv("DB_PASSWORD")`, `token := lexer.Next()`, `secret = sha256.Sum256(x)`, `Password: cfg.Password2,`,
		`password = password2`, `if password == "hunter22" {`, `password: string;`, `API_KEY=${API_KEY}`, `API_KEY=$OTHER_KEY`,
		`API_KEY=your-key-here`, `const EnvKey, apiKey = "A", b`, `apiKey = "OPENAI_API_KEY"`, `token = "identifier"`, `max_token: 4096`,
		`"password": "Enter your password"`, `password: "Passwort"`, `secret: "{{ vault_secret }}"`, `connect(password=password, token=args.token)`,
		"task-management-and-scheduling-v2", "sk-ssh-ed25519-cert-v01@openssh.com", "Bearer YOUR_TOKEN_GOES_HERE", "Basic internationalization",
		"http://localhost:8080/a@b", "https://user:password@host", "ssh://git@host:22", "PWD=/home/user1/src", "Token::Number123456789",
		"const begin = \"-----BEGIN RSA PRIVATE KEY-----\"\nfunc parse() {}\nvar aVeryLongIdentifierThatIsNoKey int\n",
		"-----BEGIN CERTIFICATE-----\n" + random + "\n-----END CERTIFICATE-----\n", `password = ""`, "password=",
		`"@inquirer/password": "^4.0.10"`, `"password": "^4.0.10"`, `f(hashed_password=argon2_hash)`, `f(hashed_password=argon2_hash, b=1)`, "hashed_password=argon2_hash\n",
		`"forgotPassword": "auth.login.forgot"`, "existingSecret: shop-db-v2\n", "CACHE_KEY=" + random, "<password>${env.PASSWORD}</password>",
		"PRIVATE KEY",
	} {
		if got := newMasker().Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPrivateKeysAreMaskedLineByLineHoweverTheyAreWritten(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"plain": pem("", "\n"), "crlf": pem("", "\r\n"), "indented": pem("    ", "\n"), "diff": pem("+", "\n"), "comment": pem("// ", "\n"),
		"json": `{"private_key": "` + pem("", `\n`) + "\"}\n", "concatenated": pem(`"`, "\\n\" +\n"), "numbered": pem("  12\t", "\n"),
		"grep": pem("id.txt:3:", "\n"), "spaces": pem("", " ") + "\n",
		"encrypted": strings.Replace(pem("", "\n"), "\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n", 1),
	} {
		const after = "aVeryLongIdentifierThatIsNoKey\n"
		got := newMasker().Mask(text + after)
		for _, line := range keyBody() {
			if strings.Contains(got, line[1:9]) {
				t.Errorf("%s: part of the key shows:\n%s", name, got)
				break
			}
		}
		if strings.Count(got, "\n") != strings.Count(text+after, "\n") || !strings.HasSuffix(got, after) || !strings.Contains(got, "-----END RSA") {
			t.Errorf("%s: the text around the key changed:\n%s", name, got)
		}
	}
}

func TestStreamKnowsAKeyWhoseStartWasSkipped(t *testing.T) {
	t.Parallel()
	lines := strings.SplitAfter(pem("", "\n"), "\n")
	for skip := 1; skip <= len(keyBody()); skip++ {
		stream := newMasker().Stream()
		stream.Skip(strings.Join(lines[:skip], ""))
		if spans := stream.Find(lines[skip]); len(spans) != 1 || spans[0].End != len(lines[skip])-1 {
			t.Errorf("line %d: found %v", skip, spans)
		}
	}
}

func TestPlaceholdersDependOnlyOnKeyAndSecret(t *testing.T) {
	t.Parallel()
	text := "ghp_" + random
	first := newMasker().Mask(text)
	if !HasPlaceholder(first) || first != newMasker().Mask(text) || first == New([]byte("other")).Mask(text) || first == newMasker().Mask(text+"x") {
		t.Errorf("got %q", first)
	}
	if HasPlaceholder("[REDACTED] [REDACTED-12] [REDACTED-1234567x] [REDACTED-") {
		t.Error("other shapes count as placeholders")
	}
}

func TestTheModelsOwnTextIsShownUnlessItIsAKnownSecret(t *testing.T) {
	t.Parallel()
	masker := newMasker()
	masker.Add("users-real-9")
	masker.AddOwn(`{"edits":[{"new":"login(\"hunter22\")\nurl = 'db://me:s3cr3t@h'\nguess = 'users-real-9'"}]}`)
	const own = `password="hunter22" db://me:s3cr3t@h`
	if got := masker.Mask(own + ` password="hunter23" users-real-9`); !strings.HasPrefix(got, own) || len(Placeholders(got)) != 2 || !masker.HoldsSecret(own) {
		t.Errorf("got %q", got)
	}
}

func TestMayOverlap(t *testing.T) {
	t.Parallel()
	for literal, want := range map[string]bool{"redact": true, "2024": true, "x[": true, "]x": true, "a[RED": true, "7];": true, "func": false, "a[i]x": false, "x12": false} {
		if MayOverlap(literal) != want {
			t.Errorf("MayOverlap(%q) = %v", literal, !want)
		}
	}
}

func TestExactValuesAreMaskedInTheirUsualForms(t *testing.T) {
	t.Parallel()
	masker := newMasker()
	var group sync.WaitGroup
	group.Go(func() { masker.Add("open sesame/now", "", "true", "ollama") })
	group.Go(func() { masker.Mask("meanwhile") })
	group.Wait()
	got := masker.Mask("xopen sesame/nowx open+sesame%2Fnow b3BlbiBzZXNhbWUvbm93 true ollama")
	if len(Placeholders(got)) != 3 || !strings.HasSuffix(got, " true ollama") {
		t.Errorf("got %q", got)
	}
}

func TestASensitiveFilesSecretsAreMaskedElsewhereButNotItsSettings(t *testing.T) {
	t.Parallel()
	masker := newMasker()
	masker.AddFile([]byte("\uFEFFSESSION_KEY='tiny horse 9'\r\nHOST=localhost\r\nNODE_ENV=production\r\nPOSTGRES_PASSWORD=postgres\r\nDSN=" + random +
		"\nURL=mysql://app:Sw0rdfish@db/app\nmachine example.test login me password Tr0ub4dor\n" + pem("", "\n")))
	for _, secret := range []string{"tiny horse 9", random, "Sw0rdfish", "Tr0ub4dor", keyBody()[2]} {
		if got := masker.Mask("saw " + secret); strings.Contains(got, secret) {
			t.Errorf("%q shows", secret)
		}
	}
	const plain = "localhost production postgres SESSION_KEY example.test"
	if got := masker.Mask(plain); got != plain {
		t.Errorf("got %q", got)
	}
}

func TestASensitiveFilesShortPasswordsAreMaskedUnderAnyName(t *testing.T) {
	t.Parallel()
	for value, secret := range map[string]bool{
		"k8f3q9z2": true, "Summer2024!": true, "aB3-xY7_pQ": true, "7f3a9c01be": true,
		"us-east-1": false, "Llama-3-8B": false, "postgres15": false, "db1.example.test": false, "v1.2.3-rc1": false, "20240101": false, "MyAppName": false,
	} {
		for _, form := range []string{"ACME=%s\n", "export ACME='%s' # note\r\n", `  "acme": "%s",`} {
			masker := newMasker()
			masker.AddFile(fmt.Appendf(nil, form, value))
			if got := masker.Mask(value); (got != value) != secret {
				t.Errorf("%s in %q shows as %s", value, form, got)
			}
		}
	}
	masker := newMasker()
	masker.AddFile([]byte("DB_PASSWORD_PROD=correct-horse\n"))
	if got := masker.Mask("correct-horse"); !HasPlaceholder(got) {
		t.Errorf("got %q", got)
	}
}

func TestAnyTextGivesOrderedSpansWithinLines(t *testing.T) {
	t.Parallel()
	parts := []string{
		"password", "TOKEN", "=", ":", "\"", "'", "\\", " ", "\n", "\r\n", "://", "@", "sk-", "Bearer ", random, "hunter22", "é", "\xff",
		"-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", "----", "+", ".", "str", "eyJ", "name: ", "value", "</", ">", "(", ",", "--", "curl -u ", "mysql -p", "{", "default", "key", "KEY",
	}
	source, masker := rand.New(rand.NewPCG(1, 2)), newMasker()
	for range 6000 {
		var built strings.Builder
		for range source.IntN(14) {
			built.WriteString(parts[source.IntN(len(parts))])
		}
		text, end := built.String(), 0
		for _, span := range masker.Find(text) {
			if span.Start < end || span.End <= span.Start || strings.Contains(text[span.Start:span.End], "\n") {
				t.Fatalf("%q gives %v", text, span)
			}
			end = span.End
		}
		var byLine strings.Builder
		stream := masker.Stream()
		for line := range strings.Lines(text) {
			byLine.WriteString(Replace(line, stream.Find(line)))
		}
		if whole := masker.Mask(text); whole != byLine.String() {
			t.Fatalf("%q is %q whole but %q by line", text, whole, byLine.String())
		}
	}
}

func BenchmarkMask(b *testing.B) {
	text := strings.Repeat("\tif token, err := scanner.Next(ctx, \"https://example.test/a\"); err != nil {\n\t\treturn nil, err // see above\n", 1000)
	masker := newMasker()
	masker.Add(keyBody()...)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		masker.Mask(text)
	}
}
