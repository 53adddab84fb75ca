package dotenv

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyPlainlyPublicValuesArePublic(t *testing.T) {
	t.Parallel()
	for want, lines := range map[bool][]string{
		true: {
			"PORT=4000", "export PORT = '4000' # web", "port: 4000", "RATE=0.25", "TOKEN_TTL=3600", "TIMEOUT=30s", "USE_TOKEN=True", "API_KEY=", "NODE_ENV=production",
			"HOST=0.0.0.0", "API=http://localhost:3000/api/v1", "REDIS=redis://[::1]:6379/0", "DB=jdbc:postgresql://127.0.0.1/shop_dev", "URL=${BASE}",
			"TZ=Europe/Berlin", "DB_HOST=db", "TIMEOUT=300000", "AWS_REGION=eu-central-1", "APP_LOCALE=ko_KR",
			`VITE_APP_TITLE="My shop"`, "NEXT_PUBLIC_API=https://example.test/?a=b", "VITE_TITLE=가게",
		},
		false: {
			"TZ=q7Zp2Lm9", "DB_HOST=q7zp2lm9", "SECRET_HOST=word", "MAX_KEY=123456789012", "REGION=q7Zp2Lm9",
			"ACCOUNT=123456", "PIN=1234", "DB_PASSWORD=postgres", "dbPassword=1234", "A=12#rest", "NAME=anything", "HOST=db.example.test", "A=localhost.example.test",
			"DB=postgres://me:pw@localhost/db", "DB=http://token@localhost", "A=http://localhost/?key=x", "A=http://localhost/hook/q7Zp2Lm9", "A=http://localhost;password=x",
			"VITE_CLIENT_SECRET=x", "VITE_AI=sk-" + strings.Repeat("q7Z", 9), "VITE_A=1 KEY=x", "VITE_A=\"open\nKEY=x\"", "A=${B:-fallback}", `A="1" B=x`, "# PORT=1",
		},
	} {
		for _, line := range lines {
			if got := Parse(line)[0].Public(); got != want {
				t.Errorf("%q is public: %v", line, got)
			}
		}
	}
}

func TestNoPartOfALongValuePassesForAnEntry(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"A=\"x\nB=1\n\"\nC=1": "A C", "A='x\r\nB=1'\r\nC=1": "A C", "A=\"x\\\"\nB=1\"\nC=1": "A C", "A=\"\"\"x\"\nB=1\n\"\"\"\nC=1": "A C",
		"A=\"never closed\nB=1": "A", "A=x\\\nB=1\nC=1": "A C", "A=it's\nC=1": "A C", "A=1\rC=1": "A C", "# it's\nC=1": "C",
		"A=-----BEGIN KEY-----\nB=1\n-----END KEY-----\nC=1": "A C", "A=first\nbGluZQ==\nbGluZXM=\nMFRGGZDFMZTWQ2LKNNWG23T=\nC=1": "A C",
		"cat <<END\nB=1\nEND": "", "A={\n  \"b\": 1\n}\nC=1": "A C", "https://me:pw@host/?a=1\nC=1": "C", "=x\n:\nC=": "C",
	} {
		var names []string
		for _, entry := range Parse(text) {
			if entry.Name != "" {
				names = append(names, entry.Name)
			}
		}
		if !slices.Equal(names, strings.Fields(want)) {
			t.Errorf("%q has the names %q", text, names)
		}
	}
}
