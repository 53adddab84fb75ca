package api

// BrowserOrder is an event of the host's stream.
type BrowserOrder struct {
	Turn *BrowserTurn `json:"turn,omitempty" doc:"What to work on, in place of any turn before it. Absent for nothing."`
}

// BrowserTurn is a request for the model in a tab.
type BrowserTurn struct {
	ID      string       `json:"id"`
	Model   BrowserModel `json:"model" doc:"While it stays equal, the loaded model will do."`
	Request string       `json:"request" doc:"A body of Chat Completions, in JSON."`
}

// BrowserModel is what a tab loads.
type BrowserModel struct {
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Window  int    `json:"context_window"`
	Version string `json:"version" doc:"Tells a file from another of the same name."`
}

// BrowserReport is the progress of a turn. An empty one says that the tab is still there.
type BrowserReport struct {
	Loading int      `json:"loading,omitempty" minimum:"0" maximum:"100" doc:"How much of the model is loaded, in per cent."`
	Threads int      `json:"threads,omitempty" minimum:"0" doc:"Says that the model is ready."`
	GPU     bool     `json:"gpu,omitempty" doc:"With threads: the model is on WebGPU."`
	Chunks  []string `json:"chunks,omitempty" doc:"The next events of the reply, each in JSON."`
	Done    bool     `json:"done,omitempty"`
	Error   string   `json:"error,omitempty" maxLength:"2000" doc:"Ends the turn too."`
}

// OneTurn names a turn.
type OneTurn struct {
	ID string `path:"id" maxLength:"64"`
}

// TurnReport is a report on a turn.
type TurnReport struct {
	OneTurn
	Body BrowserReport
}
