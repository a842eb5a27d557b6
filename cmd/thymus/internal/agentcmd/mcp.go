package agentcmd

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/agent/mcpproxy"
	"github.com/thymus-network/thymus/internal/agent/mcpserver"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

func MCP(a *cli.App) *cobra.Command {
	return cli.Group("mcp", "Guard an MCP server, or be one", mcpProxy(a), mcpServe(a), mcpInstall(a), mcpUninstall(a))
}

// followSignpost finds the data for a client that does not pass on the variables which say where that is.
func followSignpost(a *cli.App) {
	if a.Node == "" && a.Data == "" && os.Getenv("THYMUS_DATA") == "" && os.Getenv("XDG_DATA_HOME") == "" && !a.HasStore() {
		a.Data = string(datadir.Signposted())
	}
}

// expectData refuses a data directory that nobody has named, and that has no store.
func expectData(a *cli.App) error {
	if a.Node != "" {
		return nil
	}
	followSignpost(a)
	dir, err := a.Dir()
	if err != nil || a.Data != "" || os.Getenv("THYMUS_DATA") != "" || a.HasStore() {
		return err
	}
	return fmt.Errorf("%w in %s; if yours is elsewhere, add --data to this command in the client's settings, "+
		"and if you have none, run: thymus init", statecore.ErrNoStore, dir)
}

func runFlags(cmd *cobra.Command, ns, run *string, otherwise string) {
	cli.NamespaceFlag(cmd, ns, "the `namespace` of the agent's runs and state")
	cmd.Flags().StringVar(run, "run", "", "the `name` of a run to share with other proxies and servers (default "+otherwise+")")
}

// here is where this process runs. Without either part, rules resolve paths against "." and "~".
func here() (c event.Context) {
	c.Cwd, _ = os.Getwd()
	c.Home, _ = os.UserHomeDir()
	return c
}

type ProxyAddress struct {
	URL string `json:"url"`
}

func mcpProxy(a *cli.App) *cobra.Command {
	var proxy mcpproxy.Proxy
	var url, listen string
	fail := hooks.FailClosed
	cmd := &cobra.Command{
		Use:   "proxy (-- COMMAND… | --url URL)",
		Short: "Put every tool call of an MCP server through the gate",
		Long: `Stands between an MCP client and a server. Tool calls are judged and recorded,
and all else passes untouched. If no node is running, it starts one.

Put it in front of the server's command in the client's settings. For a server
that speaks HTTP, give its URL, and give the client the URL that this prints.`,
		Example: `  thymus mcp proxy -- npx -y @modelcontextprotocol/server-filesystem ~/work
  thymus mcp proxy --url https://example.com/mcp`,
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
	cli.DurationFlag(cmd, &proxy.Patience, "timeout", mcpproxy.DefaultPatience, "how long a decision may take")
	cli.DurationFlag(cmd, &proxy.AskWait, "ask-wait", mcpproxy.DefaultAskWait,
		"how long a held call waits for a person before the model is told")
	return a.Command(cmd, func(argv []string) error {
		if err := expectData(a); err != nil {
			return err
		}
		proxy.FailOpen = fail == hooks.FailOpen
		proxy.Log = a.Notes.Log(a.JSON)
		return a.Linked(func(link *control.Link) error {
			proxy.Link = link
			if url == "" {
				proxy.Context = here()
				return proxy.Stdio(a.Ctx, os.Stdin, os.Stdout, argv)
			}
			return proxy.HTTP(a.Ctx, listen, url, func(own string) {
				a.Print(ProxyAddress{own}, func() { a.Out.Line("Point MCP clients at %s", own) })
			})
		})
	})
}

func mcpServe(a *cli.App) *cobra.Command {
	server := mcpserver.Server{Command: a.Next}
	var project string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer the failure memory, the history and the state store as MCP tools",
		Long: `An MCP server on standard input and output. An agent can search known failures,
check a planned call, and read and write state. It can also read its project's
runs, masked, and propose a rule against a mistake, which then waits for you. It is
shown only capsules that are this node's own, trusted or adopted.`,
	}
	runFlags(cmd, &server.Namespace, &server.Run, "none")
	cmd.Flags().StringVar(&project, "project", ".", "the agent may read the runs that began in this `directory`, or in its git repository")
	cmd.Flags().BoolVar(&server.AllProjects, "all-projects", false, "let it read every run of the namespace")
	cmd.Flags().StringVar(&server.Agent, "agent", "An agent", "the `name` that its proposals are shown under")
	return a.Command(cmd, func([]string) (err error) {
		followSignpost(a)
		if server.Project, err = mcpserver.ProjectOf(project); err != nil {
			return err
		}
		return a.Linked(func(link *control.Link) error {
			server.Link = link
			server.Context = here()
			return server.Serve(a.Ctx, os.Stdin, os.Stdout)
		})
	})
}

func mcpInstall(a *cli.App) *cobra.Command {
	var h hooks.Hook
	cmd := &cobra.Command{
		Use:   "install " + hostArguments(),
		Short: "Let your agents turn their mistakes into proposals",
		Long: `Adds 'thymus mcp serve' to the settings of the agents named, or of all that are
found, with a skill named never-again. The settings are backed up first.`,
		Args: cobra.ArbitraryArgs,
	}
	cli.NamespaceFlag(cmd, &h.Namespace, "the `namespace` of the agent's runs")
	return a.Command(cmd, func(names []string) error {
		hosts, err := hostsOr(hooks.Found, names)
		if err != nil {
			return err
		}
		changes, err := installServers(a, h, hosts)
		a.Print(changes, func() {})
		return err
	})
}

func mcpUninstall(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "uninstall " + hostArguments(),
		Short: "Take the server and its skill out of your agents' settings",
		Args:  cobra.ArbitraryArgs,
	}, func(names []string) error {
		hosts, err := hostsOr(allHosts, names)
		if err != nil {
			return err
		}
		changes, err := uninstallServers(a, hosts)
		a.Print(changes, func() {
			if !slices.ContainsFunc(changes, func(c hooks.ServerChange) bool { return c.Changed }) && err == nil {
				a.Out.Line("Thymus has installed no MCP server there.")
			}
		})
		return err
	})
}

// installServers goes on past a host whose settings cannot be changed.
func installServers(a *cli.App, h hooks.Hook, hosts []*hooks.Host) (changes []hooks.ServerChange, failures error) {
	if err := locateProgram(a, &h); err != nil {
		return nil, err
	}
	for _, h.Host = range hosts {
		change, err := h.InstallServer()
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		changes = append(changes, change)
		if change.Own {
			a.Tell("%s has your own MCP server named thymus, in %s. It stays as it is.", h.Host.Title, change.File)
		} else {
			gave := "Gave " + h.Host.Title + " the MCP server and the skill never-again"
			tellChange(a, change.Change, gave, h.Host.Title+" already has the MCP server")
		}
	}
	return changes, failures
}

func uninstallServers(a *cli.App, hosts []*hooks.Host) (changes []hooks.ServerChange, failures error) {
	for _, host := range hosts {
		change, err := host.UninstallServer()
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		changes = append(changes, change)
		if change.Changed {
			tellChange(a, change.Change, "Took the MCP server and its skill from "+host.Title, "")
		}
	}
	return changes, failures
}
