package api

import (
	"maps"
	"net/http"
	"slices"

	"ambit/internal/msg"
)

// Code says what went wrong, in a form that a program can act on and translate.
type Code string

// The values of Code.
const (
	InvalidRequest       Code = "invalid_request"
	Unauthorized         Code = "unauthorized"
	InvalidCode          Code = "invalid_code"
	ForbiddenHost        Code = "forbidden_host"
	ForbiddenOrigin      Code = "forbidden_origin"
	NotFound             Code = "not_found"
	TooLarge             Code = "too_large"
	Timeout              Code = "timeout"
	Internal             Code = "internal"
	VaultLocked          Code = "vault_locked"
	VaultNeedsPassphrase Code = "vault_needs_passphrase"
	VaultDamaged         Code = "vault_damaged"
	WrongPassphrase      Code = "wrong_passphrase"
	NoModel              Code = "no_model"
	InvalidProvider      Code = "invalid_provider"
	KeyRefused           Code = "key_refused"
	ProviderFailed       Code = "provider_failed"
	InvalidModel         Code = "invalid_model"
	DownloadFailed       Code = "download_failed"
	NoSpace              Code = "no_space"
	InvalidSearchService Code = "invalid_search_service"
	InvalidRelay         Code = "invalid_relay"
	RelayFailed          Code = "relay_failed"
	OpenElsewhere        Code = "open_elsewhere"
	Running              Code = "running"
	NoQuestion           Code = "no_question"
	EmptyMessage         Code = "empty_message"
	InvalidAttachment    Code = "invalid_attachment"
	ForwardFailed        Code = "forward_failed"
	InvalidFolder        Code = "invalid_folder"
	Untrusted            Code = "untrusted"
	OutsideWorkspace     Code = "outside_workspace"
	SensitiveFile        Code = "sensitive_file"
	UnreadableFile       Code = "unreadable_file"
	NoRepository         Code = "no_repository"
	NothingToRestore     Code = "nothing_to_restore"
	NeedsConfirmation    Code = "needs_confirmation"
	InvalidRule          Code = "invalid_rule"
	InvalidGrant         Code = "invalid_grant"
	InvalidImport        Code = "invalid_import"
	InvalidExtension     Code = "invalid_extension"
	InvalidCommand       Code = "invalid_command"
	Stale                Code = "stale"
	Exists               Code = "exists"
	InvalidServer        Code = "invalid_server"
	ServerFailed         Code = "server_failed"
	InvalidConnection    Code = "invalid_connection"
	ConnectionFailed     Code = "connection_failed"
	NeedsSignIn          Code = "needs_sign_in"
	NeedsBackup          Code = "needs_backup"
	InvalidGoal          Code = "invalid_goal"
	WrongState           Code = "wrong_state"
	Conflicts            Code = "conflicts"
	InvalidAutomation    Code = "invalid_automation"
	InvalidSchedule      Code = "invalid_schedule"
	TooFrequent          Code = "too_frequent"
	Unavailable          Code = "unavailable"
	NoticeFailed         Code = "notice_failed"
)

func statuses() map[Code]int {
	byCode := map[Code]int{}
	for status, codes := range map[int][]Code{
		http.StatusUnauthorized:          {Unauthorized, InvalidCode},
		http.StatusForbidden:             {ForbiddenHost, ForbiddenOrigin, Untrusted, OutsideWorkspace, SensitiveFile, WrongPassphrase},
		http.StatusNotFound:              {NotFound},
		http.StatusRequestTimeout:        {Timeout},
		http.StatusConflict:              {NoModel, NoSpace, OpenElsewhere, Running, NoQuestion, ForwardFailed, NoRepository, NothingToRestore, NeedsConfirmation, Stale, Exists, WrongState, Conflicts, NeedsSignIn, NeedsBackup},
		http.StatusTooManyRequests:       {TooFrequent},
		http.StatusServiceUnavailable:    {Unavailable},
		http.StatusRequestEntityTooLarge: {TooLarge},
		http.StatusLocked:                {VaultLocked, VaultNeedsPassphrase},
		http.StatusInternalServerError:   {Internal, VaultDamaged},
		http.StatusBadGateway:            {KeyRefused, ProviderFailed, DownloadFailed, RelayFailed, NoticeFailed, ServerFailed, ConnectionFailed},
		http.StatusUnprocessableEntity: {
			InvalidRequest, InvalidProvider, InvalidModel, InvalidSearchService, InvalidRelay, EmptyMessage, InvalidAttachment,
			InvalidFolder, UnreadableFile, InvalidRule, InvalidGrant, InvalidImport,
			InvalidExtension, InvalidCommand, InvalidServer, InvalidConnection, InvalidGoal, InvalidAutomation, InvalidSchedule,
		},
	} {
		for _, code := range codes {
			byCode[code] = status
		}
	}
	return byCode
}

// Codes lists every code, sorted.
func Codes() []Code { return slices.Sorted(maps.Keys(statuses())) }

// Error is the body of every response with a status of 400 or more.
type Error struct {
	Code       Code         `json:"code"`
	Message    string       `json:"message" doc:"The cause and what to do next, in English."`
	MessageMsg *msg.Message `json:"message_msg,omitempty"`
	Params     *Params      `json:"params,omitempty"`
}

// Params are the particulars of an error, for a message in another language.
type Params struct {
	Name    string   `json:"name,omitempty" doc:"The file, folder or attachment at fault."`
	LimitMB int      `json:"limit_mb,omitempty" doc:"With too_large."`
	Paths   []string `json:"paths,omitempty" doc:"With needs_confirmation: the files that the user may have changed."`
}

// Fail makes an error, which says what its cause says.
func Fail(code Code, cause error) *Error {
	return &Error{Code: code, Message: cause.Error(), MessageMsg: msg.Of(cause)}
}

// With adds particulars to the error.
func (e *Error) With(params Params) *Error {
	e.Params = &params
	return e
}

func (e *Error) Error() string { return e.Message }

// GetStatus returns the HTTP status that goes with the code.
func (e *Error) GetStatus() int { return statuses()[e.Code] }
