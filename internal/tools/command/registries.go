package command

import (
	"net/url"
	"slices"
	"strings"

	"ambit/internal/egress"
)

// publicRegistries are the hosts from which package managers install by default.
const publicRegistries = `registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com pypi.org files.pythonhosted.org
	proxy.golang.org sum.golang.org index.crates.io static.crates.io repo.maven.apache.org repo1.maven.org
	plugins.gradle.org plugins-artifacts.gradle.org rubygems.org index.rubygems.org api.nuget.org`

// sharedHosts serve anybody's pages and files too, so they are no registries even if a mirror lies there.
const sharedHosts = `github.com raw.githubusercontent.com gitlab.com bitbucket.org codeberg.org storage.googleapis.com s3.amazonaws.com`

// registryHosts returns the hosts of the user's mirrors, and then the public registries.
func registryHosts(mirrors []*url.URL) (hosts []string) {
	public := strings.Fields(publicRegistries)
	for _, mirror := range mirrors {
		if egress.IsLoopback(mirror.Hostname()) { // this machine's ports take a grant
			continue
		}
		host, err := egress.ProxyHost(mirror)
		if err == nil && !slices.Contains(slices.Concat(hosts, public, strings.Fields(sharedHosts)), host) {
			hosts = append(hosts, host)
		}
	}
	return append(hosts, public...)
}
