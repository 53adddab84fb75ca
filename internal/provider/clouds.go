package provider

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// Setting is a part of a cloud's URL that the user must give.
type Setting string

// The settings.
const (
	Resource Setting = "resource"
	Region   Setting = "region"
	Project  Setting = "project"
)

// Location holds the values of settings.
type Location map[Setting]string

// RequiredSetting is a setting that a cloud needs, with the vendor's usual variables for it.
type RequiredSetting struct {
	Setting   Setting
	Variables []string
}

// Cloud is a service that has another URL for each customer or region.
type Cloud struct {
	Required []RequiredSetting
	URL      func(Location) string
	// hosts are the vendor's own. A star stands for text within one label.
	hosts []string
}

// OwnsURL reports whether a base URL is one of the vendor's own.
func (c *Cloud) OwnsURL(baseURL string) bool {
	parsed, err := url.Parse(baseURL)
	if c == nil || err != nil {
		return false
	}
	asPath := strings.NewReplacer(".", "/").Replace
	return slices.ContainsFunc(c.hosts, func(pattern string) bool {
		matches, _ := path.Match(asPath(pattern), asPath(parsed.Host))
		return matches
	})
}

func azure() *Cloud {
	return &Cloud{
		Required: []RequiredSetting{{Resource, []string{"AZURE_OPENAI_RESOURCE_NAME"}}},
		URL:      func(place Location) string { return "https://" + place[Resource] + ".openai.azure.com/openai/v1" },
		hosts:    []string{"*.openai.azure.com", "*.services.ai.azure.com", "*.cognitiveservices.azure.com"},
	}
}

func bedrock(api string) *Cloud {
	return &Cloud{
		Required: []RequiredSetting{{Region, []string{"AWS_REGION", "AWS_DEFAULT_REGION"}}},
		URL: func(place Location) string {
			return "https://bedrock-mantle." + place[Region] + ".api.aws/" + api + "/v1"
		},
		hosts: []string{"bedrock-mantle.*.api.aws", "bedrock-runtime.*.amazonaws.com"},
	}
}

func vertex(publisher, projectVariable, regionVariable string) *Cloud {
	return &Cloud{
		Required: []RequiredSetting{{Project, []string{projectVariable}}, {Region, []string{regionVariable}}},
		URL: func(place Location) string {
			return "https://" + vertexHost(place[Region]) + "/v1/projects/" + place[Project] + "/locations/" + place[Region] + "/publishers/" + publisher
		},
		hosts: []string{vertexHost("global"), vertexHost("us"), vertexHost("eu"), vertexHost("*")},
	}
}

func vertexHost(region string) string {
	switch region {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + region + ".rep.googleapis.com"
	default:
		return region + "-aiplatform.googleapis.com"
	}
}
