package sandbox

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

const maxPort = 65535

var errNotInWorkspace = msg.New("grant.relative", "give a path relative to the workspace, as in file:.env (in an added folder that can be changed, give the absolute path; for a file elsewhere, use folder:/its/path)")

// GrantKind is the sort of thing that a Grant opens to commands.
type GrantKind string

// The values of GrantKind.
const (
	// GrantPort is a TCP port of the host's loopback.
	GrantPort GrantKind = "port"
	// GrantSocket is a Unix socket.
	GrantSocket GrantKind = "socket"
	// GrantEnv is one of the user's variables.
	GrantEnv GrantKind = "env"
	// GrantFolder is a folder, or a single file, outside the workspace to read.
	GrantFolder GrantKind = "folder"
	// GrantFolderRW is one to read and write.
	GrantFolderRW GrantKind = "folder-rw"
	// GrantFile is a sensitive file or folder of the workspace or, by its absolute path, of an added folder that can be changed.
	GrantFile GrantKind = "file"
)

// Grant opens one thing to a workspace's commands.
type Grant struct {
	Kind  GrantKind
	Value string
}

// String is the form that is typed and stored, such as port:5432.
func (g Grant) String() string { return string(g.Kind) + ":" + g.Value }

// ParseGrant reads a grant and puts it in its normal form.
func ParseGrant(text string) (Grant, error) {
	kind, value, _ := strings.Cut(strings.TrimSpace(text), ":")
	grant := Grant{Kind: GrantKind(strings.ToLower(kind)), Value: strings.TrimSpace(value)}
	if problem := grant.normalise(); problem != nil {
		return Grant{}, msg.New("sandbox.bad_grant", "{grant:q} is not a grant: {cause}", text, problem)
	}
	return grant, nil
}

// CheckPlace refuses a file grant that would open nothing, since its absolute path lies in none of the added, writable folders.
func (g Grant) CheckPlace(writable []string) error {
	if g.Kind == GrantFile && filepath.IsAbs(g.Value) && !withinAny(filepath.FromSlash(g.Value), writable) {
		return msg.New("sandbox.bad_grant", "{grant:q} is not a grant: {cause}", g.String(), errNotInWorkspace)
	}
	return nil
}

func (g *Grant) normalise() (problem error) {
	switch g.Kind {
	case GrantPort:
		port, err := strconv.Atoi(g.Value)
		if err != nil || port < 1 || port > maxPort {
			return msg.New("grant.port", "a port is a number from 1 to {limit}, as in port:5432", maxPort)
		}
		g.Value = strconv.Itoa(port)
	case GrantEnv:
		if !syntax.ValidName(g.Value) {
			return msg.New("grant.variable", "give a variable's name without its value, as in env:DATABASE_URL")
		}
		if isAmbitVariable(g.Value) {
			return msg.New("grant.own_variable", "Ambit's own variables never reach a command")
		}
	case GrantSocket, GrantFolder, GrantFolderRW:
		home, _ := os.UserHomeDir() // without one, ~ is refused below
		g.Value = filepath.Clean(proc.ExpandHome(g.Value, home))
		if !filepath.IsAbs(g.Value) {
			return msg.New("grant.absolute", "give an absolute path, or one that starts with ~/")
		}
		if g.Value == filepath.Dir(g.Value) {
			return msg.New("grant.root", "name something narrower than the whole file system")
		}
	case GrantFile:
		g.Value = path.Clean(filepath.ToSlash(g.Value))
		if !filepath.IsLocal(g.Value) && !filepath.IsAbs(g.Value) || g.Value == "." || g.Value == "/" {
			return errNotInWorkspace
		}
	default:
		return msg.New("grant.forms", "write port:5432, socket:/path, env:NAME, folder:/path, folder-rw:/path or file:.env")
	}
	return nil
}

// Profile is what a workspace's commands may reach beyond the default. The zero value grants nothing.
type Profile struct {
	grants []Grant
}

// NewProfile reads stored grants.
func NewProfile(grants []string) (Profile, error) {
	var profile Profile
	for _, text := range grants {
		grant, err := ParseGrant(text)
		if err != nil {
			return Profile{}, err
		}
		if !slices.Contains(profile.grants, grant) {
			profile.grants = append(profile.grants, grant)
		}
	}
	return profile, nil
}

// Values lists what is granted of one kind.
func (p Profile) Values(kind GrantKind) []string {
	var values []string
	for _, grant := range p.grants {
		if grant.Kind == kind {
			values = append(values, grant.Value)
		}
	}
	return values
}

// Beyond lists the grants that another profile lacks.
func (p Profile) Beyond(other Profile) []Grant {
	return slices.DeleteFunc(slices.Clone(p.grants), func(grant Grant) bool { return slices.Contains(other.grants, grant) })
}

func (p Profile) ports() []int {
	var ports []int
	for _, value := range p.Values(GrantPort) {
		port, _ := strconv.Atoi(value) // ParseGrant checked it
		ports = append(ports, port)
	}
	return ports
}
