package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	"ambit/internal/ondevice/browser"
	"ambit/internal/server/api"
)

const (
	eventStream = "text/event-stream"
	modelBytes  = "application/octet-stream"
)

func (s *Server) addBrowserRoutes(r *router) {
	orders := func(o *operation) {
		o.Responses["200"].Content[eventStream].Schema = r.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[api.BrowserOrder](), true, "")
	}
	routeDownload(r, "POST /device/host", "hostModel", s.hostModel, "Take the provider browser's turns, as server-sent events. It ends at once unless a host is wanted", streams(eventStream), orders)
	routeDownload(r, "GET /device/turns/{id}/model", "getTurnModel", s.getTurnModel, "Get the model file of a turn under way", streams(modelBytes))
	routeAction(r, "POST /device/turns/{id}/reports", "reportTurn", s.reportTurn, "Report on a turn under way")
}

func (s *Server) hostModel(context.Context, *api.None) (download, error) {
	return download{mediaType: eventStream, write: func(ctx context.Context, w io.Writer) error {
		return s.withHeartbeat(ctx, w, func(ctx context.Context, send func([]byte) error) error {
			return s.App.Tabs.Host(ctx, func(turn *browser.Turn) error {
				var order api.BrowserOrder
				if turn != nil {
					order.Turn = &api.BrowserTurn{ID: turn.ID, Model: api.BrowserModel(turn.Model), Request: turn.Request}
				}
				data, _ := json.Marshal(order)
				return send(fmt.Appendf(nil, "data: %s\n\n", data))
			})
		})
	}}, nil
}

func (s *Server) getTurnModel(_ context.Context, in *api.OneTurn) (download, error) {
	file, err := s.App.Tabs.File(in.ID)
	return download{mediaType: modelBytes, write: func(_ context.Context, w io.Writer) error {
		defer file.Close()
		// The bare reader makes the copy use the buffer: each write is sent by itself.
		_, err := io.CopyBuffer(w, struct{ io.Reader }{file}, make([]byte, 1<<20))
		return err
	}}, turnError(err)
}

func (s *Server) reportTurn(ctx context.Context, in *api.TurnReport) (api.None, error) {
	return api.None{}, turnError(s.App.Tabs.Report(ctx, in.ID, browser.Report(in.Body)))
}

func turnError(err error) error {
	if errors.Is(err, browser.ErrTurnEnded) {
		return api.Fail(api.NotFound, err)
	}
	return err
}
