package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/agent/mcpproxy"
	"github.com/thymus-network/thymus/internal/agent/mcpserver"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

func (a *app) mcp() *cobra.Command {
	return group("mcp", "Guard an MCP server, or be one", a.mcpProxy(), a.mcpServe(), a.mcpInstall(), a.mcpUninstall())
}

// linked lends out a link, for work that may last too long to hold the store.
func (a *app) linked(use func(*control.Link) error) error {
	dir, err := a.dir()
	if err != nil {
		return err
	}
	link := control.NewLink(dir)
	return errors.Join(use(link), link.Close())
}

// expectData refuses a data directory that nobody has named, and that has no store.
// Some clients do not pass on the variables that would say where the data is.
func (a *app) expectData() error {
	dir, err := a.dir()
	if err != nil || a.data != "" || os.Getenv("THYMUS_DATA") != "" || statecore.Exists(string(dir)) {
		return err
	}
	return fmt.Errorf("%w in %s; if yours is elsewhere, add --data to this command in the client's settings, and if you have none, run: thymus init", statecore.ErrNoStore, dir)
}

func runFlags(cmd *cobra.Command, ns, run *string, otherwise string) {
	cmd.Flags().StringVarP(ns, "ns", "n", statecore.DefaultNamespace, "the `namespace` of the agent's runs and state")
	cmd.Flags().StringVar(run, "run", "", "the `name` of a run to share with other proxies and servers (default "+otherwise+")")
}

// here is where this process runs. Without either part, rules resolve paths against "." and "~".
func here() (c event.Context) {
	c.Cwd, _ = os.Getwd()
	c.Home, _ = os.UserHomeDir()
	return c
}

func (a *app) mcpProxy() *cobra.Command {
	var proxy mcpproxy.Proxy
	var url, listen string
	fail := hooks.FailClosed
	cmd := &cobra.Command{
		Use:   "proxy (-- COMMAND… | --url URL)",
		Short: "Put every tool call of an MCP server through the gate",
		Long: `Stands between an MCP client and a server. Tool calls are judged and recorded,
and all else passes untouched. It needs no running node.

Put it in front of the server's command in the client's settings. For a server
that speaks HTTP, give its URL, and give the client the URL that this prints.`,
		Example: "  thymus mcp proxy -- npx -y @modelcontextprotocol/server-filesystem ~/work\n  thymus mcp proxy --url https://example.com/mcp",
		Args: func(cmd *cobra.Command, argv []string) error {
			if (url == "") == (len(argv) == 0) {
				return errors.New("give either the server's command after --, or its --url")
			}
			if url == "" && cmd.Flags().Changed("listen") {
				return errors.New("--listen goes with --url")
			}
			if proxy.Patience <= 0 {
				return errors.New("--timeout must be more than zero")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&url, "url", "", "the `URL` of a server that speaks streamable HTTP")
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8090", "with --url, a loopback `HOST:PORT` for clients; port 0 picks a free one")
	runFlags(cmd, &proxy.Namespace, &proxy.Run, "a new one for each session")
	cmd.Flags().StringVar(&proxy.Agent, "agent", "mcp", "the `name` that rules see as event.agent")
	cmd.Flags().Var(&fail, "fail", "whether a call that cannot be judged goes ahead with a warning, or is stopped")
	durationFlag(cmd, &proxy.Patience, "timeout", mcpproxy.DefaultPatience, "how long a decision may take")
	durationFlag(cmd, &proxy.AskWait, "ask-wait", mcpproxy.DefaultAskWait, "how long a held call waits for a person before the model is told")
	return a.command(cmd, func(argv []string) error {
		if err := a.expectData(); err != nil {
			return err
		}
		proxy.FailOpen, proxy.Log = fail == hooks.FailOpen, a.notes.Log(a.json)
		return a.linked(func(link *control.Link) error {
			proxy.Link = link
			if url == "" {
				proxy.Context = here()
				return proxy.Stdio(a.ctx, os.Stdin, os.Stdout, argv)
			}
			return proxy.HTTP(a.ctx, listen, url, func(own string) {
				a.print(proxyAddress{own}, func() { a.out.Line("Point MCP clients at %s", own) })
			})
		})
	})
}

func (a *app) mcpServe() *cobra.Command {
	server := mcpserver.Server{Command: a.next}
	var project string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer the failure memory, the history and the state store as MCP tools",
		Long: `An MCP server on standard input and output. An agent can search known failures,
check a planned call, and read and write state. It can also read its project's
runs, masked, and propose a rule against a mistake, which then waits for you. It is
shown only capsules that are this node's own, trusted or adopted. It needs no running node.`,
	}
	runFlags(cmd, &server.Namespace, &server.Run, "none")
	cmd.Flags().StringVar(&project, "project", ".", "the agent may read the runs that began in this `directory`, or in its git repository")
	cmd.Flags().BoolVar(&server.AllProjects, "all-projects", false, "let it read every run of the namespace")
	cmd.Flags().StringVar(&server.Agent, "agent", "An agent", "the `name` that its proposals are shown under")
	return a.command(cmd, func([]string) (err error) {
		if server.Project, err = mcpserver.ProjectOf(project); err != nil {
			return err
		}
		return a.linked(func(link *control.Link) error {
			server.Link, server.Context = link, here()
			return server.Serve(a.ctx, os.Stdin, os.Stdout)
		})
	})
}
