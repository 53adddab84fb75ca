package api

import (
	"time"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/provider"
)

// SignIn is the one-time code of a sign-in link.
type SignIn struct {
	Code string `json:"code" maxLength:"200"`
}

// Session is a browser's bearer token.
type Session struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// SignInLink signs one browser in.
type SignInLink struct {
	URL string `json:"url"`
}

// State is what an app needs to know first.
type State struct {
	Version         string `json:"version"`
	Vault           Vault  `json:"vault"`
	SetUp           bool   `json:"set_up" doc:"There is a default provider with a model."`
	DefaultProvider string `json:"default_provider,omitempty"`
	DefaultModel    string `json:"default_model,omitempty"`
	Home            string `json:"home" doc:"The user's home folder."`
	Seq             int64  `json:"seq" doc:"The latest stored event, after which a stream misses nothing."`
}

// Vault says whether keys can be saved and used.
type Vault struct {
	State      string `json:"state" enum:"ready,locked,needs_passphrase,damaged" doc:"needs_passphrase: the user must choose one before a key can be saved."`
	Protection string `json:"protection" enum:"keyring,passphrase"`
}

// Unlock opens the vault, or creates it.
type Unlock struct {
	Passphrase string `json:"passphrase" minLength:"1" maxLength:"1000"`
}

// Finding is one thing that works on this machine, or does not.
type Finding struct {
	Name      string       `json:"name"`
	NameMsg   *msg.Message `json:"name_msg,omitempty"`
	OK        bool         `json:"ok"`
	Detail    string       `json:"detail"`
	DetailMsg *msg.Message `json:"detail_msg,omitempty"`
	Fix       string       `json:"fix,omitempty"`
	FixMsg    *msg.Message `json:"fix_msg,omitempty"`
}

// Provider is a saved model service. Its key can be written, but never read.
type Provider struct {
	Name          string            `json:"name"`
	Protocol      provider.Protocol `json:"protocol"`
	BaseURL       string            `json:"base_url"`
	Model         string            `json:"model"`
	ContextWindow int               `json:"context_window,omitempty"`
	HasKey        bool              `json:"has_key" doc:"A key is in the vault."`
	KeyVariable   string            `json:"key_variable,omitempty" doc:"The server's environment variable that holds a key for it."`
	HasKeyCommand bool              `json:"has_key_command,omitempty" doc:"Its key comes from a command, which only the terminal can set."`
	SignIn        provider.SignIn   `json:"sign_in,omitempty" enum:"chatgpt,openrouter" doc:"The sign-in that it offers."`
	SignedIn      bool              `json:"signed_in,omitempty" doc:"It uses a ChatGPT plan."`
	Headers       []string          `json:"headers,omitempty" doc:"The names of its saved headers."`
	Default       bool              `json:"default"`
}

// OneProvider names a provider.
type OneProvider struct {
	Name string `path:"name" maxLength:"100"`
}

// ProviderPage asks for a page of a provider's models.
type ProviderPage struct {
	OneProvider
	Paging
}

// ProviderChange is a draft addressed to a provider.
type ProviderChange struct {
	OneProvider
	Body ProviderDraft
}

// ProviderTest is a draft to try.
type ProviderTest struct {
	ProviderPage
	Body ProviderDraft
}

// ProviderDraft describes a provider. What it leaves out comes from the saved one, or the preset, of that name.
type ProviderDraft struct {
	Protocol      provider.Protocol `json:"protocol,omitempty"`
	BaseURL       string            `json:"base_url,omitempty" maxLength:"2000"`
	Model         string            `json:"model,omitempty" maxLength:"300"`
	ContextWindow int               `json:"context_window,omitempty" minimum:"0"`
	Key           string            `json:"key,omitempty" maxLength:"10000" doc:"Without one, a saved key stays unless the URL's origin changes."`
	RemoveKey     bool              `json:"remove_key,omitempty" doc:"Drop a saved key, key command or sign-in."`
	Headers       []string          `json:"headers,omitempty" maxItems:"100" doc:"Each as 'Name: value'. 'Name:' removes a saved one; the others stay unless the URL's origin changes."`
	Resource      string            `json:"resource,omitempty" maxLength:"100" doc:"With region and project, what a cloud's preset needs in place of a base URL."`
	Region        string            `json:"region,omitempty" maxLength:"100"`
	Project       string            `json:"project,omitempty" maxLength:"100"`
}

// ProviderSignIn is the page at which to sign in.
type ProviderSignIn struct {
	URL string `json:"url"`
}

// ProviderSignInEnd finishes a provider's sign-in.
type ProviderSignInEnd struct {
	OneProvider
	Body ProviderSignInAnswer
}

// ProviderSignInAnswer is empty to wait for a browser on this machine.
type ProviderSignInAnswer struct {
	URL string `json:"url,omitempty" maxLength:"10000" doc:"The address at which a browser on another machine ended."`
}

// Preset is a well-known service.
type Preset struct {
	Name            string             `json:"name"`
	Protocol        provider.Protocol  `json:"protocol"`
	BaseURL         string             `json:"base_url"`
	NeedsKey        bool               `json:"needs_key"`
	NeedsKeyCommand bool               `json:"needs_key_command,omitempty" doc:"It takes only short-lived tokens, so it is set up in the terminal."`
	Needs           []provider.Setting `json:"needs,omitempty" enum:"resource,region,project" doc:"What a draft must give while base_url is empty."`
	SignIn          provider.SignIn    `json:"sign_in,omitempty" enum:"chatgpt,openrouter"`
	KeyVariable     string             `json:"key_variable,omitempty" doc:"The server's environment variable that holds a key for it."`
}

// Model is a model that a provider offers.
type Model struct {
	ID            string       `json:"id"`
	ContextWindow int          `json:"context_window,omitempty"`
	MaxOutput     int          `json:"max_output,omitempty"`
	Efforts       []llm.Effort `json:"efforts,omitempty" doc:"The levels of reasoning that it takes, where known."`
	Images        *bool        `json:"images,omitempty" doc:"Whether it sees images, where known."`
	Price         *ModelPrice  `json:"price,omitempty"`
	Source        llm.Source   `json:"source,omitempty" enum:"user,listing,table,maker" doc:"Where context_window comes from."`
	Suggested     bool         `json:"suggested,omitempty" doc:"It is used where no model is named."`
	Parameters    int64        `json:"parameters,omitempty"`
	NoTools       bool         `json:"no_tools,omitempty" doc:"Its chat template is known not to take tools."`
	Server        string       `json:"server,omitempty" doc:"The local program that serves it: ollama, lmstudio or llamacpp."`
}

// ModelPrice is the price that applies to a model, in US dollars for a million tokens.
type ModelPrice struct {
	llm.Rates
	Tiers  []llm.Tier `json:"tiers,omitempty" doc:"The rates of a whole request whose prompt has more than so many tokens."`
	Source llm.Source `json:"source" enum:"user,listing,table,maker"`
}

// LocalServer is a model service that answered on this machine.
type LocalServer struct {
	Name     string            `json:"name"`
	Protocol provider.Protocol `json:"protocol"`
	BaseURL  string            `json:"base_url"`
	Models   []Model           `json:"models"`
}

// Price is what a model costs, in US dollars for a million tokens.
type Price struct {
	Provider   string   `json:"provider" minLength:"1" maxLength:"100"`
	Model      string   `json:"model" minLength:"1" maxLength:"300"`
	Input      float64  `json:"input" minimum:"0" maximum:"1000000"`
	Output     float64  `json:"output" minimum:"0" maximum:"1000000"`
	Cached     *float64 `json:"cached,omitempty" minimum:"0" maximum:"1000000" doc:"Default: as input."`
	CacheWrite *float64 `json:"cache_write,omitempty" minimum:"0" maximum:"1000000" doc:"Default: as input."`
}

// OnePrice names a price.
type OnePrice struct {
	Provider string `query:"provider" required:"true"`
	Model    string `query:"model" required:"true"`
}

// Settings are the user's choices that hold everywhere.
type Settings struct {
	Theme           string         `json:"theme" enum:"system,light,dark"`
	Language        string         `json:"language" enum:"system,en,ko"`
	Notifications   bool           `json:"notifications"`
	DefaultProvider string         `json:"default_provider,omitempty"`
	Web             bool           `json:"web" doc:"The model may fetch and search."`
	Search          *SearchService `json:"search,omitempty"`
	ProviderSearch  bool           `json:"provider_search" doc:"Without a search service, the model's provider searches if it can."`
	Relay           *Relay         `json:"relay,omitempty"`
}

// Relay is the team's relay, through which all requests to public hosts go. Its token can be written, but never read.
type Relay struct {
	URL string `json:"url"`
}

// RelayDraft chooses a relay.
type RelayDraft struct {
	URL   string `json:"url" maxLength:"2000"`
	Token string `json:"token,omitempty" maxLength:"10000" doc:"Without one, the server's AMBIT_RELAY_TOKEN is used, or else the token saved for the same URL."`
}

// SettingsPatch changes the fields that it has.
type SettingsPatch struct {
	ProviderSearch  *bool   `json:"provider_search,omitempty"`
	Theme           *string `json:"theme,omitempty" enum:"system,light,dark"`
	Language        *string `json:"language,omitempty" enum:"system,en,ko"`
	Notifications   *bool   `json:"notifications,omitempty"`
	DefaultProvider *string `json:"default_provider,omitempty"`
	Web             *bool   `json:"web,omitempty"`
}

// SearchService is where the model's web searches go.
type SearchService struct {
	Service string `json:"service" enum:"searxng,brave,tavily"`
	BaseURL string `json:"base_url"`
	HasKey  bool   `json:"has_key"`
}

// SearchDraft chooses a search service. SearXNG needs a URL, and the others a key.
type SearchDraft struct {
	Service string `json:"service" enum:"searxng,brave,tavily"`
	BaseURL string `json:"base_url,omitempty" maxLength:"2000"`
	Key     string `json:"key,omitempty" maxLength:"10000"`
}

// AuditFilter narrows the audit trail.
type AuditFilter struct {
	Paging
	Conversation string `query:"conversation"`
}

// AuditEntry is one line of the audit trail. It holds no content and no secret.
type AuditEntry struct {
	Seq          int64     `json:"seq" doc:"Its event, which may give several entries."`
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation,omitempty"`
	Run          string    `json:"run,omitempty"`
	Kind         string    `json:"kind" enum:"allowed,denied,change,command,request,undo,redo,setting,automation,damaged"`
	What         string    `json:"what"`
}

// ImportOptions say how to take in an export, which is the request's body.
type ImportOptions struct {
	DryRun      bool `query:"dry_run" doc:"Check and report, but change nothing."`
	Permissions bool `query:"permissions" doc:"Also add what the report lists as permissions."`
}

// ImportReport is what an import added, or would.
type ImportReport struct {
	Conversations int          `json:"conversations"`
	Existing      int          `json:"existing" doc:"Conversations that are here already, and were left alone."`
	Prices        int          `json:"prices"`
	Automations   int          `json:"automations" doc:"They come paused, and their grants are permissions."`
	Permissions   []Permission `json:"permissions" doc:"What would let Ambit do more or send data somewhere new. Added only if asked for."`
	Goals         int          `json:"goals"`
	Added         []ImportItem `json:"added" doc:"All else that is new and needs no consent. Hooks come untrusted."`
	Kept          []ImportItem `json:"kept" doc:"Not added, because something stands in its place here."`
	SignIn        []ImportItem `json:"sign_in" doc:"What needs a key, a sign-in or a download before it works here."`
	LeftOut       []ImportItem `json:"left_out" doc:"What the export could not hold, such as a skill's sensitive file."`
}

// ImportItem names something in an export.
type ImportItem struct {
	Kind string `json:"kind" enum:"memory,instructions,skill,command,agent,hooks,setting,switched_off,price,automation,provider,model,search,mcp,language_server,connection,relay,webhook,trust,grant,rule,recipe,roots,file,wallet"`
	Name string `json:"name"`
}

// Permission is something in an export that needs the user's consent.
type Permission struct {
	Kind      string `json:"kind" enum:"provider,search,trust,grant,rule,automation,mcp,language_server,recipe,roots"`
	Workspace string `json:"workspace,omitempty"`
	What      string `json:"what"`
}
