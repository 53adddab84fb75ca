package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestGrantsAreStoredInOneForm(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	home, _ := os.UserHomeDir()
	for text, want := range map[string]string{
		"Port: 05432\r\n":        "port:5432",
		"env:DATABASE_URL":       "env:DATABASE_URL",
		"file:./config//.env":    "file:config/.env",
		"folder:" + dir + "/a/":  "folder:" + filepath.Join(dir, "a"),
		"folder:~/data":          "folder:" + filepath.Join(home, "data"),
		"folder-rw:" + dir:       "folder-rw:" + dir,
		"socket:" + dir + "/a:b": "socket:" + filepath.Join(dir, "a:b"),
	} {
		if grant, err := ParseGrant(text); err != nil || grant.String() != want {
			t.Errorf("%q: got %s, %v", text, grant, err)
		}
	}
	profile, err := NewProfile([]string{"port:1", "env:A", "port:01", "port:2"})
	if err != nil || !slices.Equal(profile.ports(), []int{1, 2}) {
		t.Errorf("got %v, %v", profile, err)
	}
}

func TestBadGrantSaysWhatToType(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"": "port:5432", "5432": "port:5432", "port:0": "1 to 65535", "port:65536": "1 to 65535", "port:db": "1 to 65535",
		"env:A=b": "without its value", "env:": "name", "env:AMBIT_API_KEY": "never", "folder:data": "absolute", "socket:": "absolute",
		"file:../.env": "relative to the workspace", "file:": "relative to the workspace",
	} {
		if _, err := NewProfile([]string{text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q in it", text, err, want)
		}
	}
}
