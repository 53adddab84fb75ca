package automation

import (
	"context"
	"errors"

	"ambit/internal/automation/notify"
	"ambit/internal/automation/webhook"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/vault"
)

func secretName(id string) string { return "automation/" + id }

func secretHash(secret string) string {
	if secret == "" {
		return ""
	}
	return webhook.Hash(secret)
}

// newSecret makes a secret. Only one that signs has to be kept, which the vault does.
func (s *Service) newSecret(ctx context.Context, id string, trigger Trigger) (string, error) {
	secret := webhook.NewSecret()
	if trigger.Auth != webhook.Signed {
		return secret, nil
	}
	return secret, s.App.Providers.Vault.Set(ctx, secretName(id), "", secret)
}

// dropSecret takes out of the vault a secret that one trigger needed, and that the one in its place does not.
func (s *Service) dropSecret(ctx context.Context, id string, was, is Trigger) error {
	if was.Auth != webhook.Signed || is.Auth == webhook.Signed {
		return nil
	}
	return s.App.Providers.Vault.Delete(ctx, secretName(id))
}

// RenewSecret gives a webhook a new secret, which cannot be shown again.
func (s *Service) RenewSecret(ctx context.Context, id string) (none Automation, _ error) {
	a, err := s.record(ctx, id)
	if err != nil {
		return none, err
	}
	if a.Trigger.Kind != Webhook {
		return none, invalid(msg.New("automation.no_secret", "only a webhook has a secret"))
	}
	secret, err := s.newSecret(ctx, id, a.Trigger)
	if err != nil {
		return none, err
	}
	renewed, err := s.changed(ctx, id, s.Store.UpdateAutomation(ctx, id, func(a *store.StoredAutomation) error {
		a.SecretHash = secretHash(secret)
		return nil
	}), "got a new secret")
	renewed.Secret = secret
	return renewed, err
}

// Deliver stores a delivery to a webhook as a queued run, and returns its id, which is empty
// for a greeting. A delivery that repeats another gets that one's.
func (s *Service) Deliver(ctx context.Context, id string, d webhook.Delivery) (run string, repeat bool, _ error) {
	a, err := s.record(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && (a.Trigger.Kind != Webhook || a.SecretHash == "") {
		return "", false, ErrSecret
	} else if err == nil {
		err = s.authenticate(ctx, a, d)
	}
	if err != nil || d.IsPing() {
		return "", false, err
	}
	o := occurrence{advance: func(now *store.StoredAutomation, _ *store.AutomationRun, _ store.RunLoad) error {
		if switchedOff(*now) {
			return ErrPaused
		}
		return nil
	}}
	if o.payload, err = d.Payload(); err != nil {
		return "", false, err
	}
	o.key, o.window = d.Identity(a.Trigger.Auth)
	queued, err := s.fire(ctx, a, Webhook, o)
	if errors.Is(err, store.ErrClaimed) {
		return queued.ID, true, nil
	}
	return queued.ID, false, err
}

func (s *Service) authenticate(ctx context.Context, a record, d webhook.Delivery) error {
	if a.Trigger.Auth != webhook.Signed && d.HasToken(a.SecretHash) {
		return nil
	} else if a.Trigger.Auth != webhook.Signed || d.Signature() == nil {
		return ErrSecret
	}
	secret, err := s.App.Providers.Vault.Get(ctx, secretName(a.ID), "")
	switch {
	case errors.Is(err, vault.ErrLocked):
		report(ctx, s.notify(ctx, notify.VaultLocked, a, ""))
		return vault.ErrLocked // the sender is nobody yet, and is not told why
	case err != nil || !d.SignedWith(secret):
		report(ctx, err)
		return ErrSecret
	}
	return nil
}
