package main

import (
	"errors"
	"os/exec"
	"strings"

	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/config/settings"
)

// addServers is for the agents that have a hook, since the server reads what that records.
func (o *onboarding) addServers() error {
	hosts, err := o.hosts()
	if err != nil {
		return err
	}
	var failures error
	for _, host := range hosts {
		state := host.Inspect(o.Data, ".")
		question := "Let " + host.Title + ` propose a rule when you say "never again"? It gets an MCP server and a skill.`
		if !state.Installed || !o.agreed("mcp", question) {
			continue
		}
		changes, err := o.installServers(hooks.Hook{Namespace: state.Namespace}, []*hooks.Host{host})
		o.Servers, failures = append(o.Servers, changes...), errors.Join(failures, err)
	}
	return failures
}

// setAuthor takes only a flag or a typed yes, because runs leave the machine for an author.
func (o *onboarding) setAuthor() error {
	config, err := settings.Load(string(o.Data), nil)
	if err != nil {
		return err
	}
	o.Author = config.Author
	name := strings.TrimSpace(o.authorName)
	if name == "" && config.Author == "" && o.answers != nil && !o.yes {
		name = o.offerAuthor()
	}
	if name == "" || name == config.Author {
		return nil
	}
	if err := settings.Set(string(o.Data), "author", name); err != nil {
		return err
	}
	o.Author = name
	o.tell("Set the author to %s, in %s.", name, settings.Path(string(o.Data)))
	return nil
}

func (o *onboarding) offerAuthor() string {
	for _, h := range hooks.Found() {
		if _, missing := exec.LookPath(h.Program); missing != nil || h.Author == nil {
			continue
		}
		if o.ask("Have "+h.Title+" write the rules for 'thymus incident' and 'thymus learn'? They will send it masked runs.", false) {
			return h.Name
		}
	}
	return ""
}
