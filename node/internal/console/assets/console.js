"use strict";

const root = document.documentElement;
const byID = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Only what the node has drawn may become markup.
const pagesPolicy = window.trustedTypes?.createPolicy("pages", { createHTML: (html) => html });

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = pagesPolicy?.createHTML(html) ?? html;
  return template.content;
}

// The session

// The key is the half of a session that, unlike the cookie, no other port can see.
const keyName = "thymus-key";
const signedIn = () => localStorage.getItem(keyName) !== null;

async function ask(path, options = {}) {
  const key = localStorage.getItem(keyName);
  const response = await fetch(`/console/${path}`, { ...options, headers: { "Thymus-Console": key ?? "" } });
  if (response.status === 401 && path !== "sign-in" && key === localStorage.getItem(keyName)) {
    localStorage.removeItem(keyName);
    showSignIn("Your session has ended.");
  }
  return response;
}

async function post(path, body) {
  const response = await ask(path, { method: "POST", body }).catch(() => {
    throw new Error("The node does not answer.");
  });
  const answer = await response.json().catch(() => ({ error: `The node answered ${response.status}.` }));
  if (!response.ok) throw new Error(answer.error.replace(/^invalid request: /, ""));
  return answer;
}

function showSignIn(problem) {
  root.classList.remove("signed-in");
  document.title = "Sign in · Thymus";
  byID("offline").hidden = true;
  byID("token-form").querySelector(".problem").textContent = problem;
}

async function signIn(credential) {
  try {
    localStorage.setItem(keyName, (await post("sign-in", credential)).key);
    byID("token-form").reset();
  } catch (error) {
    if (!signedIn()) return showSignIn(error.message);
  }
  await start();
}

async function signOut() {
  await post("sign-out");
  localStorage.removeItem(keyName);
  location.replace("/");
}

async function start() {
  if (location.hash.startsWith("#ticket=")) {
    const credential = new URLSearchParams(location.hash.slice(1));
    history.replaceState(null, "", "/");
    return signIn(credential);
  }
  if (!signedIn()) return showSignIn("");
  root.classList.add("signed-in");
  await load().catch(() => (byID("offline").hidden = false));
  follow();
}

// Pages

let shown = null; // the page that is on screen
let loads = 0; // so that a slow answer cannot replace a later one

async function load(live = false) {
  const page = location.hash.replace(/^#\/?/, "").replace(/^[^?]*/, encodeURIComponent) || "overview";
  const turn = ++loads;
  const response = await ask(`pages/${page}`);
  const text = await response.text();
  if (turn !== loads || !signedIn() || (live && page === shown && !response.ok)) return;
  if (!response.headers.get("Content-Type").startsWith("text/html")) return toast(text, true);

  const focused = document.activeElement;
  if (page === shown) {
    morph(byID("app"), parse(text), live);
    if (focused !== document.activeElement) (focused.isConnected ? focused : byID("main")).focus({ preventScroll: true });
  } else {
    byID("app").replaceChildren(parse(text));
    const target = document.querySelector("#main [data-start]");
    (target ?? byID("main")).focus({ preventScroll: true });
    scrollTo(0, 0);
    target?.scrollIntoView({ block: "center" });
    shown = page;
  }
  document.title = `${byID("main").dataset.title} · Thymus`;
}

function go(page) {
  if (page && page !== location.hash) location.hash = page;
  else return load();
}

let following = null;

// follow keeps the page up to date. EventSource could not send the key. A hidden
// tab lets go, as a browser opens only a few connections to one node.
async function follow() {
  following?.abort();
  following = new AbortController();
  const { signal } = following;
  while (signedIn() && !document.hidden && !signal.aborted) {
    try {
      const response = await ask("changes", { signal });
      for (const changes = response.body.getReader(); response.ok && !(await changes.read()).done; ) {
        byID("offline").hidden = true;
        const began = performance.now();
        await load(true);
        await sleep(4 * (performance.now() - began)); // agents have first call on the node
      }
    } catch {
      if (!signal.aborted) byID("offline").hidden = false;
    }
    await sleep(1000);
  }
}

// Actions

let toastTimer;

function toast(text, bad = false) {
  Object.assign(byID("toast"), { textContent: text, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byID("toast").textContent = ""), bad ? 20000 : 6000);
}

function confirmed(question, answer) {
  const dialog = byID("confirm");
  byID("question").textContent = question;
  dialog.querySelector(".primary").textContent = answer;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

async function act(form, button) {
  const action = button.getAttribute("formaction") ?? form.getAttribute("action");
  const values = new URLSearchParams(new FormData(form, button));
  if (form.ariaBusy || (button.dataset.confirm && !(await confirmed(button.dataset.confirm, button.textContent)))) return;
  const problem = form.querySelector(".problem");
  const into = byID(form.dataset.into);
  problem?.replaceChildren();
  form.ariaBusy = "true";
  button.classList.add("working");
  let outcome;
  try {
    outcome = await post(`actions/${action}`, values);
  } catch (error) {
    into?.replaceChildren();
    return problem ? problem.append(error.message) : toast(error.message, true);
  } finally {
    form.ariaBusy = null;
    button.classList.remove("working");
  }
  form.closest("[data-hold]")?.removeAttribute("data-hold");
  if (outcome.html) {
    into.replaceChildren(parse(outcome.html));
    into.scrollIntoView({ block: "nearest" });
  }
  await go(outcome.go);
  if (outcome.notice) toast(outcome.notice);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const values = new URLSearchParams(new FormData(form));
  if (form === byID("token-form")) signIn(values);
  else if (form.dataset.page) go(`#/${form.dataset.page}?${values}`);
  else act(form, event.submitter ?? form.querySelector("button"));
});

const commands = {
  skip: () => byID("main").focus(),
  keys: () => byID("keys").showModal(),
  "sign-out": () => signOut().catch((error) => toast(error.message, true)),
  theme() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("thymus-theme", root.dataset.theme);
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.command) commands[button.dataset.command]();
  else if (button?.dataset.close !== undefined) button.closest("dialog").close(button.dataset.close);
  else if (target === byID("toast")) target.textContent = "";
});

// The keyboard

const sections = { h: "overview", i: "inbox", o: "outbox", a: "approvals", n: "incidents", r: "runs", u: "rules", s: "objects" };
let lastKey = "";

function stepRow(by) {
  const rows = [...document.querySelectorAll("#main a.row")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + by)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (key === "Enter" && modified && target.matches("textarea")) return target.form.requestSubmit();
  if (modified || !signedIn() || target.closest("input, textarea, dialog")) return;
  const afterG = lastKey === "g";
  lastKey = key;
  if (afterG && sections[key]) go(`#/${sections[key]}`);
  else if (key === "/") go("#/search");
  else if (key === "j" || key === "k") stepRow(key === "j" ? 1 : -1);
  else if (key === "?") commands.keys();
  else return;
  event.preventDefault();
});

// These come before the first paint, so that nothing flashes.
root.dataset.theme = localStorage.getItem("thymus-theme") ?? "";
root.classList.toggle("signed-in", signedIn() || location.hash.startsWith("#ticket="));

document.addEventListener("DOMContentLoaded", start);
document.addEventListener("visibilitychange", follow);
addEventListener("hashchange", () => (location.hash.startsWith("#ticket=") ? start() : signedIn() && load().catch(() => toast("The node does not answer.", true))));
addEventListener("storage", (event) => event.key === keyName && start());
