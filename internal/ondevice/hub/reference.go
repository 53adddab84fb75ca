package hub

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/ondevice/gguf"
)

// Reference is a model as a user names it. Only Repo is always set.
type Reference struct {
	Repo, Revision string
	// Path is a file in the repository, and Quant the end of a file's name, such as Q4_K_M.
	Path, Quant string
}

// Parse takes OWNER/REPO, OWNER/REPO:QUANT, OWNER/REPO/FILE, or the address of a repository or a file on the hub.
func (c Client) Parse(text string) (Reference, error) {
	text = strings.TrimSpace(text)
	bad := Refusal{msg.New("hub.not_a_model", "{text:q} names no model. Give a name from `ambit models list`, or one on Hugging Face as OWNER/REPO, OWNER/REPO:QUANT, OWNER/REPO/FILE.gguf or its address", text)}
	rest := strings.TrimPrefix(strings.TrimPrefix(text, "hf://"), "hf:")
	hosts := []string{"huggingface.co", "www.huggingface.co", "hf.co"}
	if first, _, _ := strings.Cut(rest, "/"); slices.Contains(hosts, strings.ToLower(first)) {
		rest = "https://" + rest
	}
	var ref Reference
	if own, ok := strings.CutPrefix(rest, c.base()+"/"); ok {
		rest = usualHub + "/" + own
	}
	if strings.Contains(rest, "://") {
		address, err := url.Parse(rest)
		if err != nil || !slices.Contains(hosts, strings.ToLower(address.Host)) {
			return ref, Refusal{msg.New("hub.other_host", "Ambit downloads models only from Hugging Face, or from the mirror that HF_ENDPOINT names. Download this one yourself, and add the file")}
		}
		rest, ref.Path = address.Path, address.Query().Get("show_file_info")
	}
	rest, ref.Quant, _ = strings.Cut(strings.Trim(rest, "/"), ":")
	parts := strings.Split(rest, "/")
	if len(parts) < 2 || !plainName(parts[0]) || !plainName(parts[1]) {
		return ref, bad
	}
	ref.Repo, parts = parts[0]+"/"+parts[1], parts[2:]
	if len(parts) >= 2 && slices.Contains([]string{"resolve", "blob", "tree"}, parts[0]) {
		ref.Revision, parts = parts[1], parts[2:]
	}
	ref.Path, ref.Quant = cmp.Or(strings.Join(parts, "/"), ref.Path), strings.TrimSpace(ref.Quant)
	if strings.EqualFold(ref.Quant, "latest") {
		ref.Quant = ""
	}
	if ref.Path != "" && !fs.ValidPath(ref.Path) || ref.Revision != "" && !plainName(ref.Revision) {
		return ref, bad
	}
	return ref, nil
}

func plainName(name string) bool {
	return strings.Trim(name, ".") != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

// Matches reports whether the reference may mean a file.
func (r Reference) Matches(file File) bool {
	return strings.EqualFold(r.Repo, file.Repo) && r.matchesPath(file.Path)
}

func (r Reference) matchesPath(name string) bool {
	name, wanted := strings.ToLower(name), strings.ToLower(r.Path)
	if wanted != "" && name != wanted && !strings.HasPrefix(name, wanted+"/") {
		return false
	}
	stem, _ := cutPart(name)
	before, ok := strings.CutSuffix(stem, strings.ToLower(r.Quant))
	return r.Quant == "" || ok && (before == "" || strings.ContainsAny(before[len(before)-1:], "-._/"))
}

// cutPart returns a file's name without its extension and without an ending such as -00001-of-00003.
func cutPart(name string) (stem string, split bool) {
	const digits = "[0-9][0-9][0-9][0-9][0-9]"
	stem = strings.TrimSuffix(name, path.Ext(name))
	if split, _ = path.Match("*-"+digits+"-of-"+digits, path.Base(stem)); split {
		return stem[:len(stem)-len("-00001-of-00003")], !strings.HasSuffix(stem, "-of-00001")
	}
	return stem, false
}

// pick chooses among a repository's files.
func (r Reference) pick(paths []string) (string, error) {
	models := slices.DeleteFunc(paths, func(name string) bool {
		return !strings.EqualFold(path.Ext(name), ".gguf") || strings.Contains(strings.ToLower(name), "mmproj") || !fs.ValidPath(name)
	})
	if len(models) == 0 {
		return "", Refusal{msg.New("hub.no_gguf", "{repo} holds no GGUF model. Look for a conversion of it, whose name usually ends in -GGUF", r.Repo)}
	}
	matching := r.among(models)
	if len(matching) == 0 {
		return "", Refusal{msg.New("hub.no_such_model", "{repo} has no model {name}. It has: {models}", r.Repo, cmp.Or(r.Quant, r.Path), list(models))}
	}
	whole := slices.DeleteFunc(slices.Clone(matching), func(name string) bool { _, split := cutPart(name); return split })
	if len(whole) == 0 {
		return "", Refusal{msg.New("device.unusable", "cannot use {path}: {cause}", matching[0], gguf.ErrSplit)}
	}
	if len(whole) > 1 && r.Quant == "" {
		// The usual balance of size and quality, or the nearest to it.
		for _, quant := range []string{"Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0"} {
			if usual := (Reference{Quant: quant}).among(whole); len(usual) > 0 {
				whole = usual
				break
			}
		}
	}
	if len(whole) > 1 {
		return "", Refusal{msg.New("hub.several_models", "{repo} has several models. Name one as {repo}/FILE: {models}", r.Repo, r.Repo, list(whole))}
	}
	return whole[0], nil
}

func (r Reference) among(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !r.matchesPath(name) })
}

func list(names []string) string {
	const most = 30
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
