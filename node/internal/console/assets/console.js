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
  setOffline(false);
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
  editors.forgetAll();
  sessionStorage.clear();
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
  await load().catch(() => setOffline(true));
  follow();
}

// Pages

let shown = null; // the page that is on screen
let loads = 0; // so that a slow answer cannot replace a later one

// A node that hangs keeps its connections open, so only its silence tells. It signals every few seconds.
const patience = 10000; // milliseconds

function setOffline(offline) {
  byID("offline").hidden = !offline;
  root.classList.toggle("offline", offline);
}

async function watched(answer) {
  const alarm = setTimeout(() => setOffline(true), patience);
  try {
    return await answer;
  } finally {
    clearTimeout(alarm);
  }
}

async function load(live = false) {
  const page = location.hash.replace(/^#\/?/, "").replace(/^[^?]*/, encodeURIComponent) || "overview";
  if (live && page === shown && document.querySelector("[data-still]")) return setOffline(false);
  const turn = ++loads;
  const response = await watched(ask(`pages/${page}`));
  const text = await watched(response.text());
  if (!signedIn()) return;
  // The node answers, but if it cannot draw the page then what is on screen is no longer known to be so.
  setOffline(live && response.status >= 500);
  if (turn !== loads || (live && page === shown && !response.ok)) return;
  if (!response.headers.get("Content-Type").startsWith("text/html")) return toast(text, { bad: true });
  steadily(() => (page === shown ? redraw(parse(text), live) : draw(parse(text), page)));
  document.title = `${byID("main").dataset.title} · Thymus`;
}

function listKey(hash) {
  const [page, query] = hash.split("?");
  return `thymus-list:${page}:${new URLSearchParams(query).get("ns") ?? ""}`;
}

function draw(content, page) {
  shown = page;
  byID("app").replaceChildren(content);
  editors.open(byID("main"), page);
  // A back link leads to a list as it was left, with its filters.
  if (byID("filters") || byID("tabs")) sessionStorage.setItem(listKey(location.hash), location.hash);
  const target = document.querySelector("#main [data-start]");
  (target ?? byID("main")).focus({ preventScroll: true });
  const section = document.querySelector("#side [aria-current]");
  section?.parentElement.scrollTo(section.offsetLeft - (innerWidth - section.offsetWidth) / 2, 0);
  scrollTo(0, 0);
  target?.scrollIntoView({ block: "center" });
}

// If what had the focus goes, that passes to its item or the next one, and never to a button.
function redraw(content, live) {
  const focused = document.activeElement;
  const item = focused.closest("[data-item], tr, li");
  const heirs = [focused, item, item?.nextElementSibling, item?.previousElementSibling, focused.closest(".card, .head")];
  morph(byID("app"), content, live);
  if (focused === document.activeElement) return;
  const heir = heirs.find((each) => each?.isConnected) ?? byID("main");
  if (heir !== focused) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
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
      const response = await watched(ask("changes", { signal }));
      for (const changes = response.body.getReader(); response.ok && !(await watched(changes.read())).done; ) {
        const began = performance.now();
        await load(true);
        await sleep(Math.min(4 * (performance.now() - began), patience)); // agents have first call on the node
      }
    } catch {
      if (!signal.aborted) setOffline(true);
    }
    await sleep(1000);
  }
}

// Actions

let toastTimer;

function toast(text, { bad = false, undo } = {}) {
  steadily(() => {
    Object.assign(byID("toast"), { textContent: text, className: bad ? "bad" : "" });
    if (undo) byID("toast").append(Object.assign(document.createElement("button"), { textContent: "Undo", onclick: () => takeBack(undo) }));
  });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byID("toast").replaceChildren(), bad || undo ? 20000 : 4000 + 50 * text.length);
}

async function takeBack(action) {
  byID("toast").replaceChildren();
  try {
    const { notice } = await post(`actions/${action}`);
    await load();
    toast(`Undone. ${notice}`);
  } catch (error) {
    toast(error.message, { bad: true });
  }
}

function confirmed(question, answer) {
  const dialog = byID("confirm");
  byID("question").textContent = question;
  dialog.querySelector(".primary").textContent = answer;
  dialog.returnValue = "";
  steadily(() => dialog.showModal());
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

// A file in a form is sent as its text.
async function valuesOf(form, button) {
  const read = async ([name, value]) => [name, value instanceof File ? await value.text() : value];
  return new URLSearchParams(await Promise.all([...new FormData(form, button)].map(read)));
}

function save({ name, data }) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

const acting = new WeakSet(); // the forms whose action has not yet been drawn
const edits = new WeakMap(); // how often each form has been changed

// act sends what the form held when its button was pressed, whatever the page has become since.
async function act(form, button) {
  if (acting.has(form)) return;
  const action = button.getAttribute("formaction") ?? form.getAttribute("action");
  const [page, edited] = [shown, edits.get(form)];
  acting.add(form);
  try {
    const values = await valuesOf(form, button);
    if (button.dataset.confirm && !(await confirmed(button.dataset.confirm, button.textContent))) return;
    const outcome = await send(form, button, action, values);
    if (outcome.file) return save(outcome.file);
    // A result of what the form no longer holds would mislead.
    if (outcome.html) return edited === edits.get(form) && showResult(byID(form.dataset.into), outcome.html);
    if (form.querySelector("[data-draft]")) editors.forget(page);
    form.closest("[data-hold]")?.removeAttribute("data-hold");
    if (page === shown) await go(outcome.go)?.catch(() => setOffline(true));
    if (!outcome.go) form.reset();
    if (outcome.notice) toast(outcome.notice, outcome);
  } catch (error) {
    const problem = form.isConnected && form.querySelector(".problem");
    if (problem) steadily(() => problem.append(error.message));
    else toast(error.message, { bad: true });
  } finally {
    acting.delete(form);
  }
}

async function send(form, button, action, values) {
  steadily(() => form.querySelector(".problem")?.replaceChildren());
  form.ariaBusy = "true";
  button.classList.add("working");
  try {
    return await post(`actions/${action}`, values);
  } finally {
    form.ariaBusy = null;
    button.classList.remove("working");
  }
}

function showResult(into, html) {
  if (!into) return; // the operator has gone to another page
  steadily(() => {
    into.replaceChildren(parse(html));
    editors.open(into);
    into.scrollIntoView({ block: "nearest" });
  });
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const { target: form, submitter: button } = event;
  const filled = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (form === byID("token-form")) signIn(filled);
  else if (form.dataset.page && !button?.hasAttribute("formaction")) go(`#/${form.dataset.page}?${filled}`);
  else if (button) act(form, button);
});

document.addEventListener("input", ({ target }) => {
  if (target.form) edits.set(target.form, (edits.get(target.form) ?? 0) + 1);
  editors.changed(target, shown);
});

const commands = {
  skip: () => byID("main").focus(),
  keys: () => byID("keys").showModal(),
  async "start-over"() {
    if (!(await confirmed("Give up your changes, and start from the rule as it is now?", "Start over"))) return;
    editors.forget(shown);
    shown = null;
    await load();
  },
  "sign-out": () => signOut().catch((error) => toast(error.message, { bad: true })),
  theme() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    localStorage.setItem("thymus-theme", root.dataset.theme);
  },
};

document.addEventListener("click", ({ target }) => {
  const back = target.closest("a.back");
  if (back) back.href = sessionStorage.getItem(listKey(back.hash)) ?? back.href;
  const button = target.closest("button");
  if (button?.dataset.command) commands[button.dataset.command]();
  else if (button?.dataset.close !== undefined) button.closest("dialog").close(button.dataset.close);
  else if (target === byID("toast")) target.textContent = "";
});

// The keyboard

const sections = { h: "overview", i: "inbox", o: "outbox", a: "approvals", n: "incidents", l: "alerts", r: "runs", u: "rules", s: "objects" };
let lastKey = "";

function stepRow(by) {
  const rows = [...document.querySelectorAll("#main a.row")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + by)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (key === "Enter" && modified && target.matches("textarea")) return target.form.requestSubmit(target.form.querySelector("[data-backtest]"));
  if (modified || !signedIn() || target.closest("input, select, textarea, dialog")) return;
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
addEventListener("hashchange", () => (location.hash.startsWith("#ticket=") ? start() : signedIn() && load().catch(() => setOffline(true))));
addEventListener("storage", (event) => event.key === keyName && start());
