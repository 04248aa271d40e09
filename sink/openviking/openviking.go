// Package openviking delivers notes to an OpenViking server, where the recall
// of its Claude Code and Codex plugins finds them.
//
// It reads the plugins' own settings for the server, the key, each project's
// peer and the capture rules. See docs/openviking.md.
package openviking

import (
	"context"
	"errors"

	"memsync/sink"
)

// Traits says which notes this sink takes.
var Traits = sink.Traits{IgnoresRestamps: true}

// Options configure a Sink.
type Options struct {
	// URL ranks like OPENVIKING_URL, and above it. Empty leaves the choice to
	// the plugins' chain.
	URL string
	// Machine is this machine's id. It keeps apart the notes of machines that
	// share a server and have equal paths.
	Machine string
}

// A Sink is one user's memory on one server.
type Sink struct {
	machine  string
	settings *settings
	client   *client
	// places is kept so that a mark describes where the notes really went.
	places map[placeKey]*place
}

// New reads the local settings. It opens no connection.
func New(options Options) (*Sink, error) {
	settings, err := loadSettings()
	if err != nil {
		return nil, err
	}
	client, err := newClient(settings, options.URL)
	if err != nil {
		return nil, err
	}
	return &Sink{machine: options.Machine, settings: settings, client: client, places: map[placeKey]*place{}}, nil
}

// Address names the server, and the account and user if they are configured.
func (s *Sink) Address() string { return s.client.address }

// Close implements [sink.Sink].
func (s *Sink) Close() error {
	s.client.http.Close()
	return nil
}

// Apply implements [sink.Sink]. A note is done once the server has indexed it.
func (s *Sink) Apply(ctx context.Context, changes []sink.Change) ([]sink.Outcome, error) {
	return s.run(ctx, changes, func(jobs []*job) error {
		return (&delivery{client: s.client}).deliver(ctx, jobs)
	})
}

// Preview implements [sink.Previewer]. It reads from the server.
func (s *Sink) Preview(ctx context.Context, changes []sink.Change) ([]sink.Outcome, error) {
	return s.run(ctx, changes, func(jobs []*job) error { return s.client.compare(ctx, jobs) })
}

// Screen implements [sink.Screener].
func (s *Sink) Screen(changes []sink.Change) ([]sink.Outcome, error) {
	jobs, err := s.plan(changes)
	outcomes := make([]sink.Outcome, len(jobs))
	for i, j := range jobs {
		if outcomes[i].Status = sink.Done; j.waiting != "" {
			outcomes[i] = j.withoutWrite()
		}
	}
	return outcomes, err
}

// run plans the changes, finds what the server holds of them, and has act settle them.
func (s *Sink) run(ctx context.Context, changes []sink.Change, act func([]*job) error) ([]sink.Outcome, error) {
	jobs, err := s.plan(changes)
	if err != nil {
		return nil, err
	}
	if err = s.client.survey(ctx, jobs); err == nil {
		err = act(jobs)
	}
	outcomes := make([]sink.Outcome, len(jobs))
	for i, j := range jobs {
		outcomes[i] = j.outcome
	}
	return outcomes, s.client.explain(err)
}

// Check implements [sink.Checker].
func (s *Sink) Check(ctx context.Context) error {
	for _, p := range []plugin{claudePlugin, codexPlugin} {
		if _, err := compileFilters(s.settings.captureFilters(p)); err != nil {
			return err
		}
	}
	if err := s.client.explain(s.client.checkAccess(ctx)); err != nil {
		return errors.Join(append([]error{err}, s.settings.ignored...)...)
	}
	return nil
}

// Advice implements [sink.Advisor].
func (s *Sink) Advice(run sink.Run) []string {
	var advice []string
	for _, err := range s.settings.ignored {
		advice = append(advice, "OpenViking's "+err.Error()+".")
	}
	if run.Delivered > 0 {
		advice = append(advice, "OpenViking's plugins can recall these notes from the next prompt on, "+
			`in other projects too unless their recallPeerScope is "actor".`)
	}
	return advice
}
