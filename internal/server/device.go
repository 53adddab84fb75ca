package server

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/hub"
	"ambit/internal/ondevice/llama"
	"ambit/internal/provider"
	"ambit/internal/server/api"
)

func (s *Server) addDeviceRoutes(r *router) {
	r.tag = "device"
	route(r, "GET /device", "getDevice", s.getDevice, "List the models on this device, the catalogue and the downloads")
	route(r, "POST /device/downloads", "startDownload", s.startDownload, "Start or resume the download of a model")
	routeAction(r, "DELETE /device/downloads/{name}", "cancelDownload", s.cancelDownload, "Stop a download and keep what has come, or dismiss its failure")
	route(r, "POST /device/models", "addModelFile", s.addModelFile, "Put a GGUF file on the list, without copying it")
	routeAction(r, "DELETE /device/models/{name}", "removeModel", s.removeModel, "Delete a download, whole or not, or take a file off the list", changes(event.TopicProviders))
}

func (s *Server) getDevice(_ context.Context, in *api.DeviceQuery) (api.Device, error) {
	runtime := provider.Protocol(in.Runtime)
	// Downloads come first, so that one which ends meanwhile is not missing from both lists.
	downloads, err := s.App.Models.Downloads()
	if err != nil {
		return api.Device{}, err
	}
	models, err := s.App.Models.Models()
	program, missing := llama.Find(s.App.Environ)
	free, _ := s.App.Models.FreeSpace(s.App.Home) // zero if the disk does not say
	return api.Device{
		Memory: s.App.Models.Memory(), FreeSpace: free, Downloads: each(downloads, describeDownload),
		LlamaServer: api.LlamaServer{Found: missing == nil, Path: program, Install: llama.InstallCommand(s.App.Environ)},
		Models:      each(models, func(m ondevice.Model) api.DeviceModel { return s.describeDeviceModel(runtime, m) }),
		Catalogue: each(s.App.Models.Catalogue(runtime), func(e ondevice.Entry) api.CatalogueEntry {
			return api.CatalogueEntry{
				Name: e.Name, Title: e.Title, Repo: e.Repo, Size: e.Size, Licence: e.Licence, Fits: e.Fits, Recommended: e.Recommended,
				Installed: slices.ContainsFunc(models, func(m ondevice.Model) bool { return m.Name == e.Name }),
			}
		}),
	}, err
}

func (s *Server) describeDeviceModel(runtime provider.Protocol, m ondevice.Model) api.DeviceModel {
	if m.Problem != nil {
		return api.DeviceModel{Name: m.Name, Path: m.Path, Repo: m.Source.Repo, Problem: m.Problem.Error(), ProblemMsg: msg.Of(m.Problem)}
	}
	return api.DeviceModel{
		Name: m.Name, Path: m.Path, Repo: m.Source.Repo, Size: m.Weights, Licence: m.Licence, Parameters: m.Parameters,
		ContextWindow: s.App.Models.Info(runtime, m).ContextWindow, Tools: m.Tools, Fits: s.App.Models.Fits(runtime, m.Weights),
	}
}

func describeDownload(d ondevice.Download) api.ModelDownload {
	described := api.ModelDownload{Name: d.Name, Repo: d.Source.Repo, State: string(d.State), Size: d.Source.Size, Received: d.Received}
	_ = errors.As(deviceError(api.DownloadFailed, d.Err), &described.Error)
	return described
}

// deviceError gives a failure of the library its code, or else the one given.
func deviceError(code api.Code, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ondevice.ErrUnknown):
		code = api.NotFound
	case errors.Is(err, ondevice.ErrBusy):
		code = api.OpenElsewhere
	case errors.Is(err, ondevice.ErrNoSpace):
		code = api.NoSpace
	case errors.As(err, new(hub.Refusal)):
		code = api.InvalidModel
	}
	return api.Fail(code, err)
}

func (s *Server) startDownload(ctx context.Context, in *api.Body[api.DownloadRequest]) (api.ModelDownload, error) {
	started, err := s.App.Models.Start(ctx, in.Body.Model)
	return describeDownload(started), deviceError(api.DownloadFailed, err)
}

func (s *Server) cancelDownload(_ context.Context, in *api.OneDeviceModel) (api.None, error) {
	if !s.App.Models.Cancel(in.Name) {
		return api.None{}, api.Fail(api.NotFound, msg.New("api.no_download", "no such download is under way here"))
	}
	return api.None{}, nil
}

func (s *Server) addModelFile(_ context.Context, in *api.Body[api.ModelFile]) (api.DeviceModel, error) {
	if !filepath.IsAbs(in.Body.Path) {
		return api.DeviceModel{}, api.Fail(api.InvalidModel, msg.New("api.model_path", "give the whole path of the file, from the root or from ~/"))
	}
	model, err := s.App.Models.Add(in.Body.Path)
	return s.describeDeviceModel(provider.Local, model), deviceError(api.Internal, err)
}

func (s *Server) removeModel(ctx context.Context, in *api.OneDeviceModel) (api.None, error) {
	_, err := s.App.RemoveModel(ctx, in.Name)
	return api.None{}, deviceError(api.Internal, err)
}
