package control

import (
	"context"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/webhook"
)

// A WebhookName picks a webhook.
type WebhookName struct {
	Name string `json:"name"`
}

// An AddedWebhook has the secret that a generic one's requests are signed with.
type AddedWebhook struct {
	webhook.Hook
	Secret  string `json:"secret,omitempty"`
	Running bool   `json:"running"`
}

// A FoundWebhook is what it takes to send a test message, but for the URL.
type FoundWebhook struct {
	Hook webhook.Hook `json:"webhook"`
	Node capsule.ID   `json:"node"`
}

// The operations on webhooks.
var (
	AddWebhook = define("webhooks/add", func(s *Service, ctx context.Context, r webhook.Request) (AddedWebhook, error) {
		hook, secret, err := s.webhooks().Add(ctx, r)
		return AddedWebhook{hook, secret, s.Node != nil}, err
	})
	Webhooks = define("webhooks/list", func(s *Service, ctx context.Context, _ None) ([]webhook.Status, error) {
		return s.webhooks().List(ctx)
	})
	FindWebhook = define("webhooks/show", func(s *Service, ctx context.Context, w WebhookName) (FoundWebhook, error) {
		hook, err := s.webhooks().Find(ctx, w.Name)
		return FoundWebhook{hook, s.ID()}, err
	})
	RemoveWebhook = define("webhooks/remove", func(s *Service, ctx context.Context, w WebhookName) (webhook.Status, error) {
		return s.webhooks().Remove(ctx, w.Name)
	})
)

func (s *Service) webhooks() webhook.Book { return webhook.Book{Store: s.Store, Registry: s.Registry} }
