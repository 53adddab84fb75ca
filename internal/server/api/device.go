package api

import "ambit/internal/msg"

// Device is what can run on this machine.
type Device struct {
	Memory      int64            `json:"memory" doc:"In bytes, like every size here."`
	FreeSpace   int64            `json:"free_space" doc:"On the disk that downloads go to."`
	LlamaServer LlamaServer      `json:"llama_server"`
	Catalogue   []CatalogueEntry `json:"catalogue" doc:"Smallest first."`
	Models      []DeviceModel    `json:"models"`
	Downloads   []ModelDownload  `json:"downloads" doc:"Those that are not done."`
}

// DeviceQuery says what the models are to be judged for.
type DeviceQuery struct {
	Runtime string `query:"runtime" enum:"local,browser" default:"local" doc:"Also the name and the protocol of the provider that runs them."`
}

// LlamaServer is the program that the runtime local needs.
type LlamaServer struct {
	Found   bool   `json:"found"`
	Path    string `json:"path,omitempty"`
	Install string `json:"install" doc:"The command that installs it on this system."`
}

// CatalogueEntry is a model that can be downloaded by its name.
type CatalogueEntry struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Repo        string `json:"repo"`
	Size        int64  `json:"size"`
	Licence     string `json:"licence"`
	Fits        bool   `json:"fits" doc:"The runtime can run it in this machine's memory."`
	Recommended bool   `json:"recommended" doc:"True of at most one."`
	Installed   bool   `json:"installed"`
}

// DeviceModel is an installed model.
type DeviceModel struct {
	Name          string       `json:"name" doc:"What to give as a provider's model."`
	Path          string       `json:"path"`
	Repo          string       `json:"repo,omitempty" doc:"Absent for a file of the user's."`
	Size          int64        `json:"size"`
	Licence       string       `json:"licence,omitempty"`
	Parameters    int64        `json:"parameters"`
	ContextWindow int          `json:"context_window" doc:"What the runtime would run it with."`
	Tools         bool         `json:"tools" doc:"Its chat template takes tools."`
	Fits          bool         `json:"fits"`
	Problem       string       `json:"problem,omitempty" doc:"Why it cannot be used, as when its file has moved."`
	ProblemMsg    *msg.Message `json:"problem_msg,omitempty"`
}

// ModelDownload is a model on its way. The topic device announces its progress.
type ModelDownload struct {
	Name     string `json:"name"`
	Repo     string `json:"repo"`
	State    string `json:"state" enum:"downloading,verifying,paused,failed,done"`
	Size     int64  `json:"size"`
	Received int64  `json:"received"`
	Error    *Error `json:"error,omitempty" doc:"With failed."`
}

// DownloadRequest names a model to download.
type DownloadRequest struct {
	Model string `json:"model" minLength:"1" maxLength:"2000" doc:"The name of a catalogue entry or an unfinished download; OWNER/REPO, OWNER/REPO:QUANT or OWNER/REPO/FILE on Hugging Face; or an address there."`
}

// ModelFile names a GGUF file on the server's machine.
type ModelFile struct {
	Path string `json:"path" typed:"path" minLength:"1" maxLength:"4096" doc:"Absolute, or starting with ~/."`
}

// OneDeviceModel names a model or a download.
type OneDeviceModel struct {
	Name string `path:"name" maxLength:"300"`
}
