package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"time"

	"ambit/internal/connect"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/vault"
)

func (s *Server) addConnectionRoutes(r *router) {
	r.tag = "connections"
	changed := changes(event.TopicConnections)
	route(r, "GET /connections", "listConnections", s.listConnections, "List the services that can be connected, and how each stands")
	route(r, "POST /connections/{name}/guide", "getConnectionGuide", s.getConnectionGuide, "Get the set-up steps for a choice; nothing is saved")
	route(r, "PUT /connections/{name}", "connect", s.connect, "Connect a service, or begin its sign-in", changed)
	route(r, "POST /connections/{name}/sign-in/answer", "finishConnectionSignIn", s.finishConnectionSignIn, "Finish a sign-in with what the browser ended with", changed)
	route(r, "DELETE /connections/{name}/sign-in", "cancelConnectionSignIn", s.cancelConnectionSignIn, "Give up a sign-in, or dismiss its failure", changed)
	route(r, "POST /connections/{name}/test", "testConnection", s.testConnection, "Ask the service who is signed in", changed)
	route(r, "PATCH /connections/{name}", "adjustConnection", s.adjustConnection, "Switch a connection on or off, make it read-only, or change its settings", changed)
	route(r, "POST /connections/{name}/backup", "backUpConnection", s.backUpConnection, "Write a connection's key to a file, encrypted with a passphrase", changed)
	route(r, "DELETE /connections/{name}", "disconnect", s.disconnect, "Revoke a connection's token and delete its secrets", changed)
}

// connectionRefusal gives one of package connect's errors its code.
func connectionRefusal(err error) error {
	if err == nil || errors.Is(err, vault.ErrLocked) || errors.As(err, new(*api.Error)) {
		return err
	}
	for cause, code := range map[error]api.Code{
		connect.ErrUnknown: api.NotFound, connect.ErrNotConnected: api.WrongState, connect.ErrInvalid: api.InvalidConnection,
		connect.ErrOnlyCopy: api.NeedsBackup, connect.ErrChanged: api.WrongState, oauth.ErrSignIn: api.NeedsSignIn,
	} {
		if errors.Is(err, cause) {
			return api.Fail(code, err)
		}
	}
	return withCode(api.ConnectionFailed, err)
}

func (s *Server) describeConnection(ctx context.Context, service connect.Service) (api.Connection, error) {
	described := api.Connection{
		Name: service.Name, Title: service.Title, About: service.About, State: "not_connected", CanAddAccount: service.Name == service.Kind() && !service.OneAccount,
		Methods: each(s.App.Connections().Methods(ctx, service), func(m connect.Method) api.ConnectionMethod {
			return api.ConnectionMethod{Name: m.Name, Title: m.Title, Flow: string(m.Flow), Fields: api.List(service.FieldsOf(m)), ReadOnly: m.ReadOnly}
		}),
		Tools: each(service.Tools(), func(t connect.Tool) api.ConnectionTool {
			return api.ConnectionTool{Name: t.Name, Description: t.Description, Writes: t.Writes()}
		}),
		Triggers: each(service.Triggers, describeTrigger),
	}
	if signIn := s.App.Connections().SigningIn(service.Name); signIn != nil {
		if ended, err := signIn.Outcome(); !ended || err != nil {
			described.SignIn = &api.ConnectionSignIn{Flow: string(signIn.Flow), URL: signIn.URL, Code: signIn.Code}
			if err != nil {
				described.SignIn.Error, described.SignIn.ErrorMsg = err.Error(), msg.Of(err)
			}
		}
	}
	saved, err := s.App.Connections().Saved(ctx, service)
	if errors.Is(err, connect.ErrNotConnected) {
		return described, nil
	}
	described.State, described.Saved = connect.State(saved), describeSaved(service, saved)
	return described, err
}

func describeTrigger(t connect.Trigger) api.ConnectionTrigger {
	described := api.ConnectionTrigger{Name: t.Name, Title: t.Title}
	if t.Query.Name != "" {
		described.Query = &t.Query
	}
	return described
}

func describeSaved(service connect.Service, c store.Connection) *api.SavedConnection {
	saved := &api.SavedConnection{
		Method: c.Method, Account: c.Account.Name, Scopes: api.List(c.Account.Scopes), Settings: map[string]string{}, Secrets: api.List(c.Secrets),
		ReadOnly: c.ReadOnly, CanBackUp: service.CanBackUp(c), OnlyCopy: c.OnlyCopy,
	}
	if maps.Copy(saved.Settings, c.Settings); service.RevokeAt != nil {
		saved.RevokeAt = service.RevokeAt(c.Settings)
	}
	return saved
}

func (s *Server) listConnections(ctx context.Context, in *api.Paging) (api.Page[api.Connection], error) {
	var all []api.Connection
	accounts, err := s.App.Connections().Accounts(ctx)
	if err != nil {
		return api.Page[api.Connection]{}, err
	}
	for _, service := range accounts {
		described, err := s.describeConnection(ctx, service)
		if err != nil {
			return api.Page[api.Connection]{}, err
		}
		all = append(all, described)
	}
	return api.Cut(all, *in)
}

// withConnection does something to a service's connection, and describes it as it is then.
func (s *Server) withConnection(ctx context.Context, name string, do func(connect.Service) error) (api.Connection, error) {
	service, err := s.App.Connections().Service(name)
	if err == nil {
		err = do(service)
	}
	if err != nil {
		return api.Connection{}, connectionRefusal(err)
	}
	return s.describeConnection(ctx, service)
}

func (s *Server) getConnectionGuide(ctx context.Context, in *api.ConnectionBody[api.ConnectionChoice]) (guide api.ConnectionGuide, err error) {
	_, err = s.withConnection(ctx, in.Name, func(service connect.Service) error {
		method, err := s.App.Connections().Method(ctx, service, in.Body.Method)
		guide.Steps = api.List(service.Guide(method, in.Body.Values, in.Body.ReadOnly))
		return err
	})
	return guide, err
}

func (s *Server) connect(ctx context.Context, in *api.ConnectionBody[api.ConnectionChoice]) (api.Connection, error) {
	return s.withConnection(ctx, in.Name, func(service connect.Service) error {
		c := in.Body
		_, err := s.App.Connections().Connect(ctx, service, connect.Choice{Method: c.Method, Values: c.Values, ReadOnly: c.ReadOnly, Opener: c.Opener, Discard: c.Discard})
		return err
	})
}

func (s *Server) finishConnectionSignIn(ctx context.Context, in *api.ConnectionBody[api.ConnectionAnswer]) (api.Connection, error) {
	return s.withConnection(ctx, in.Name, func(service connect.Service) error {
		signIn := s.App.Connections().SigningIn(service.Name)
		if signIn == nil {
			return connect.ErrNoSignIn
		} else if err := signIn.Paste(in.Body.Text); err != nil {
			return err
		}
		return signIn.Wait(ctx)
	})
}

func (s *Server) cancelConnectionSignIn(ctx context.Context, in *api.OneConnection) (api.Connection, error) {
	return s.withConnection(ctx, in.Name, func(service connect.Service) error {
		s.App.Connections().CancelSignIn(service.Name)
		return nil
	})
}

func (s *Server) testConnection(ctx context.Context, in *api.OneConnection) (api.Connection, error) {
	return s.withConnection(ctx, in.Name, func(service connect.Service) error { return s.App.Connections().Test(ctx, service) })
}

func (s *Server) adjustConnection(ctx context.Context, in *api.ConnectionBody[api.ConnectionPatch]) (api.Connection, error) {
	return s.withConnection(ctx, in.Name, func(service connect.Service) error {
		return s.App.Connections().Update(ctx, service, connect.Change{Enabled: in.Body.Enabled, ReadOnly: in.Body.ReadOnly, Values: in.Body.Values})
	})
}

func (s *Server) backUpConnection(ctx context.Context, in *api.ConnectionBody[api.BackupRequest]) (backup api.Backup, err error) {
	_, err = s.withConnection(ctx, in.Name, func(service connect.Service) error {
		usual := filepath.Join(s.App.UserHome(), "ambit-"+service.Kind()+"-"+time.Now().Format("2006-01-02-150405")+".age")
		if backup.Path = cmp.Or(in.Body.Path, usual); !filepath.IsAbs(backup.Path) {
			return api.Fail(api.InvalidConnection, msg.New("api.backup_path", "give the backup's whole path, such as {example}", usual))
		}
		return s.App.Connections().Backup(ctx, service, in.Body.Passphrase, backup.Path)
	})
	return backup, err
}

func (s *Server) disconnect(ctx context.Context, in *api.ConnectionParting) (done api.Disconnection, err error) {
	_, err = s.withConnection(ctx, in.Name, func(service connect.Service) (err error) {
		done.UnrevokedMsg, err = s.App.Connections().Disconnect(ctx, service, connect.DisconnectOptions{Keep: in.Keep, Discard: in.Discard})
		done.Unrevoked = done.UnrevokedMsg.Error()
		return err
	})
	return done, err
}
