"""A new home with one project and one real coding agent, which talks to a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

from model import Call, Model

# The underscore hides, in most hosts' names for a tool, where the server's name ends.
SERVER = "my_notes"


class Laptop:
    name = program = ""  # the host, as Thymus and as a shell know it
    carry_on = ("--continue",)

    def __init__(self, folder):
        self.home = Path(folder).resolve()
        self.project = self.home / "project"
        self.model = Model()
        for made in (self.project, self.home / "bin", self.home / "tmp"):
            made.mkdir()
        installed = Path(os.environ["THYMUS_HOSTS"], "node_modules", ".bin", self.program)
        (self.home / "bin" / self.program).symlink_to(installed)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": f"{self.home / 'bin'}:{os.environ['PATH']}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        self.run("git", "init", "--quiet")
        self.set_up()

    def run(self, *argv):
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(argv, cwd=self.project, env=self.env, timeout=200, check=False, **streams)

    def save(self, name, content):
        """Writes a file in the home, as JSON unless it is text."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def amend(self, name, **members):
        path = self.home / name
        self.save(name, (json.loads(path.read_text()) if path.exists() else {}) | members)

    def has(self, name):
        return (self.project / name).exists()

    def session(self, plan, *flags, prompt="Get on with it."):
        """Runs the host once with no terminal, and returns what the model heard of each call."""
        self.model.begin(plan)
        self.ended = self.run(self.program, *self.headless(prompt), *flags)
        return self.model.heard()

    def reply(self, plan, prompt):
        """Is a session that carries on from the last."""
        return self.session(plan, *self.carry_on, prompt=prompt)

    def notes_server(self):
        return [sys.executable, str(Path(__file__).with_name("notes.py")), str(self.project)]

    def trust_hooks(self):
        """Does what the host asks of its user before it runs a new hook."""

    def delete(self, name):
        return self.shell(f"rm {name}")


class ClaudeCode(Laptop):
    name, program = "claude-code", "claude"

    def set_up(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "none"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def headless(self, prompt):
        return ["--print", prompt, "--allowedTools", f"Bash,Write,Skill,mcp__thymus,mcp__{SERVER}"]

    def add_notes(self):
        command, *args = self.notes_server()
        self.amend(".claude.json", mcpServers={SERVER: {"command": command, "args": args}})

    def shell(self, command, description="Run it"):
        return Call("Bash", {"command": command, "description": description})

    def write(self, name):
        return Call("Write", {"file_path": str(self.project / name), "content": "text\n"})

    def mcp(self, server, tool, args):
        return Call(f"mcp__{server}__{tool}", args)


class Codex(Laptop):
    name, program = "codex", "codex"

    def set_up(self):
        settings = f"""model_provider = "scripted"
model_providers.scripted = {{name = "scripted", base_url = "{self.model.url}/v1", wire_api = "responses"}}
features = {{apps = false, plugins = false, daemon_auto_start = false}}
analytics.enabled = false
web_search = "disabled"
"""
        self.config = self.save(".codex/config.toml", settings)

    def headless(self, prompt):
        return ["exec", "--dangerously-bypass-approvals-and-sandbox", prompt]

    def reply(self, plan, prompt):
        self.model.begin(plan)
        self.ended = self.run("codex", *self.headless("resume"), "--last", prompt)
        return self.model.heard()

    def add_notes(self):
        self.run("codex", "mcp", "add", SERVER, "--", *self.notes_server())

    def listed_hooks(self):
        """Asks Codex itself, as its /hooks screen does."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(["codex", "app-server"], cwd=self.project, env=self.env, **pipes) as server:
            for number, (method, params) in enumerate(
                [("initialize", {"clientInfo": {"name": "test", "version": "1"}}), ("hooks/list", {})]
            ):
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == number)
        return reply["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        with self.config.open("a") as config:
            for hook in self.listed_hooks():
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def script(self, tool, args):
        """Most of its models call every tool from JavaScript."""
        return Call("exec", f"const answer = await tools.{tool}({json.dumps(args)}); text(answer);")

    def shell(self, command, description=""):
        return self.script("exec_command", {"cmd": command})

    def patch(self, body):
        return self.script("apply_patch", f"*** Begin Patch\n{body}\n*** End Patch\n")

    def write(self, name):
        return self.patch(f"*** Add File: {name}\n+text")

    def delete(self, name):
        return self.patch(f"*** Delete File: {name}")

    def mcp(self, server, tool, args):
        return self.script(f"mcp__{server}__{tool}", args)


class GeminiCLI(Laptop):
    name, program, settings = "gemini-cli", "gemini", ".gemini/settings.json"
    carry_on = ("--resume", "latest")

    def set_up(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "none"}
        self.env["GEMINI_CLI_NO_RELAUNCH"] = "1"  # or it starts twice
        self.save(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        self.amend(self.settings, security={"auth": {"selectedType": "gemini-api-key"}})
        self.amend(self.settings, model={"name": "gemini-2.5-pro"}, privacy={"usageStatisticsEnabled": False})

    def headless(self, prompt):
        return ["--yolo", "--prompt", prompt]

    def add_notes(self):
        command, *args = self.notes_server()
        self.amend(self.settings, mcpServers={SERVER: {"command": command, "args": args}})

    def shell(self, command, description="Run it"):
        return Call("run_shell_command", {"command": command, "description": description})

    def write(self, name):
        return Call("write_file", {"file_path": str(self.project / name), "content": "text\n"})

    def mcp(self, server, tool, args):
        return Call(f"mcp_{server}_{tool}", args)


class QwenCode(GeminiCLI):
    name, program, settings = "qwen-code", "qwen", ".qwen/settings.json"

    def set_up(self):
        self.env |= {"OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": "scripted"}
        self.amend(self.settings, security={"auth": {"selectedType": "openai"}})
        self.amend(self.settings, privacy={"usageStatisticsEnabled": False})

    def mcp(self, server, tool, args):
        return Call(f"mcp__{server}__{tool}", args)


class CopilotCLI(Laptop):
    name, program = "copilot-cli", "copilot"

    def set_up(self):
        self.env |= {"COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1", "COPILOT_MODEL": "scripted"}
        self.env["COPILOT_OFFLINE"] = "true"

    def headless(self, prompt):
        return ["--allow-all", "--prompt", prompt]

    def add_notes(self):
        command, *args = self.notes_server()
        self.amend(".copilot/mcp-config.json", mcpServers={SERVER: {"command": command, "args": args}})

    def shell(self, command, description="Run it"):
        return Call("bash", {"command": command, "description": description})

    def write(self, name):
        return Call("create", {"path": str(self.project / name), "file_text": "text\n"})

    def mcp(self, server, tool, args):
        return Call(f"{server}-{tool}", args)


class OpenCode(Laptop):
    name, program, settings = "opencode", "opencode", ".config/opencode/opencode.json"

    def set_up(self):
        self.env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        self.env["npm_config_offline"] = "true"  # or it waits a minute for a package that only other plugins need
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1"},
            "models": {"scripted": {}},
        }
        self.amend(self.settings, provider={"local": provider}, model="local/scripted")

    def headless(self, prompt):
        return ["run", prompt]

    def add_notes(self):
        self.amend(self.settings, mcp={SERVER: {"type": "local", "command": self.notes_server()}})

    def shell(self, command, description="Run it"):
        return Call("bash", {"command": command, "description": description})

    def write(self, name):
        return Call("write", {"filePath": str(self.project / name), "content": "text\n"})

    def mcp(self, server, tool, args):
        return Call(f"{server}_{tool}", args)
