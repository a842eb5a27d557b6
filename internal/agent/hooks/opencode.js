// Written by Thymus, to put OpenCode's tool calls through its gate. `thymus hook uninstall opencode` removes it.
import { spawn } from "node:child_process";

const hook = {};

// Runs the hook on one payload. It never rejects: if the hook cannot answer, the fail mode does.
function ask(payload) {
  return new Promise((resolve) => {
    const failed = (why) => {
      const text = `Thymus could not judge this call, and is set to fail ${hook.fail}: ${why}`;
      resolve(hook.fail === "closed" ? { deny: text } : { for_user: text, for_agent: `Tell the user: ${text}` });
    };
    try {
      const child = spawn(hook.argv[0], hook.argv.slice(1), { timeout: hook.timeout_ms, killSignal: "SIGKILL" });
      let reply = "";
      let note = "";
      child.stdout.setEncoding("utf8").on("data", (text) => (reply += text));
      child.stderr.setEncoding("utf8").on("data", (text) => (note += text));
      child.on("error", (error) => failed(error.message));
      child.on("close", (code) => {
        try {
          if (code === 0) resolve(JSON.parse(reply || "{}"));
          else if (code === 2 && hook.fail === "closed") resolve({ deny: note.trim() });
          else failed(note.trim() || "its hook was stopped");
        } catch (error) {
          failed(error.message);
        }
      });
      child.stdin.on("error", () => {}); // the exit code tells
      child.stdin.end(JSON.stringify(payload));
    } catch (error) {
      failed(error.message);
    }
  });
}

// Says how a call went, which OpenCode counts as a success even if a command has failed.
function outcome(tool, result) {
  const exit = tool === "bash" ? result.metadata?.exit : 0;
  if (exit === null) return { hook_event_name: "tool.execute.error", error: result.output, is_interrupt: true };
  if (exit) return { hook_event_name: "tool.execute.error", error: `Exit code ${exit}\n${result.output}`.trim() };
  const file = tool === "read" ? result.metadata?.display?.text : undefined;
  return { hook_event_name: "tool.execute.after", tool_response: file ?? result.output ?? result };
}

export const Thymus = async ({ client, directory }) => {
  let servers = [];
  const parents = new Map(); // of subagents' sessions
  const running = new Map(); // the calls that were let through, with anything that the agent is to be told
  let reports = Promise.resolve(); // a failure is recorded before the next call is judged

  async function send(session, members) {
    let root = session;
    while (parents.has(root)) root = parents.get(root);
    const reply = await ask({ session_id: root, agent_id: root === session ? undefined : session, cwd: directory, ...members });
    if (reply.for_user) client.tui.showToast({ body: { message: reply.for_user, variant: "info" } }).catch(() => {});
    return reply;
  }

  function take(session, id) {
    const call = running.get(`${session} ${id}`);
    running.delete(`${session} ${id}`);
    return call;
  }

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
      servers.sort((a, b) => b.length - a.length);
    },

    // By this the hook knows an approval that a command of the agent's has sent.
    "shell.env": async (_, { env }) => {
      env.THYMUS_AGENT_COMMAND = "1";
    },

    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (typed.length === 0) return;
      await reports;
      const reply = await send(sessionID, { hook_event_name: "chat.message", prompt: typed.map((part) => part.text).join("\n") });
      if (reply.for_agent) typed.at(-1).text += `\n\n${reply.for_agent}`;
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const server = servers.find((name) => tool.startsWith(`${name}_`));
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args, mcp_context: { server_name: server } };
      await reports;
      const reply = await send(sessionID, { hook_event_name: "tool.execute.before", ...call });
      if (reply.deny) throw new Error(reply.deny);
      if (reply.args) {
        // The tool is given this very object.
        for (const key of Object.keys(args)) delete args[key];
        Object.assign(args, reply.args);
      }
      running.set(`${sessionID} ${callID}`, { call, note: reply.for_agent });
    },

    "tool.execute.after": async ({ tool, sessionID, callID }, result) => {
      const ended = take(sessionID, callID);
      if (!ended || !result) return;
      await send(sessionID, { ...ended.call, ...outcome(tool, result) });
      if (ended.note && Array.isArray(result.content)) result.content.push({ type: "text", text: ended.note });
      else if (ended.note) result.output += `\n\n${ended.note}`;
    },

    event: async ({ event }) => {
      const { info, part } = event.properties ?? {};
      if (event.type.startsWith("session.") && info?.parentID) parents.set(info.id, info.parentID);
      const ended = part?.state?.status === "error" && take(part.sessionID, part.callID);
      if (!ended) return;
      reports = reports.then(() => send(part.sessionID, { ...ended.call, hook_event_name: "tool.execute.error", error: part.state.error }));
      await reports;
    },

    dispose: () => reports,
  };
};
