package endpoint

import (
	"cmp"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/provider"
)

// CloudURL returns the base URL of a cloud's preset at a place, or baseURL if the place is empty.
func (r Registry) CloudURL(name, baseURL string, place provider.Location) (string, error) {
	preset := r.Preset(name)
	located := false
	for setting, value := range place {
		if value == "" {
			continue
		}
		located = true
		if preset.Cloud == nil || !slices.ContainsFunc(preset.Cloud.Required, func(need provider.RequiredSetting) bool { return need.Setting == setting }) {
			return "", BadChoice(msg.New("endpoint.setting_unwanted", "{name} takes no {setting}", name, setting))
		}
		if baseURL != "" {
			return "", BadChoice(msg.New("endpoint.url_or_setting", "give a base URL or a {setting}, not both", setting))
		}
	}
	if !located {
		return baseURL, nil
	}
	return r.cloudURL(preset, place)
}

// cloudURL takes the settings that are not given from the vendor's variables.
func (r Registry) cloudURL(preset provider.Preset, given provider.Location) (string, error) {
	place := provider.Location{}
	for _, need := range preset.Cloud.Required {
		value := strings.ToLower(cmp.Or(strings.TrimSpace(given[need.Setting]), r.getenv(r.firstSet(need.Variables))))
		if value == "" {
			return "", BadChoice(msg.New("endpoint.setting_needed", "{name} needs a {setting}. Give it with `ambit provider add {name} --{setting} NAME`, or set {variable}", preset.Name, need.Setting, preset.Name, need.Setting, need.Variables[0]))
		}
		if strings.Trim(value, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return "", BadChoice(msg.New("endpoint.setting_characters", "the name of a {setting} has only letters, digits and dashes. For a whole address, give a base URL", need.Setting))
		}
		place[need.Setting] = value
	}
	return preset.Cloud.URL(place), nil
}
