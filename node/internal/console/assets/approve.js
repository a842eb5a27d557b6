// The page on which an approver answers. The fragment, as in #shop/42, picks one question.

const byID = (id) => document.getElementById(id);

// A person approves what they see, so no character may hide or reorder another.
const visible = (text) => text.replace(/[^\P{C}\n\t]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

const tell = (text) => {
  byID("notice").textContent = visible(text);
};

// A long number is shown with every digit.
const exactly = (_, value, context) =>
  typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;

async function call(operation, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("approver")}` };
  const response = await fetch(`/operator/v1/asks/${operation}`, { method: "POST", headers, body: JSON.stringify(body) });
  const answer = JSON.parse(await response.text(), exactly);
  if (response.status === 401) sessionStorage.removeItem("approver");
  byID("token-form").hidden = response.status !== 401;
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function answer(question, verb, message) {
  const { decision, rule, message: why } = await call(verb, { ns: question.ns, seq: question.seq, message });
  if (verb === "deny") return "Denied. The agent is told so.";
  if (decision === "deny") return `Approved, but things have changed, and it is now denied: ${why || rule}`;
  return decision === "ask" ? `Approved, but ${rule} now asks too.` : "Approved. The agent may go ahead.";
}

function draw(question) {
  const card = byID("question").content.firstElementChild.cloneNode(true);
  const { op, tool, type, id, role, agent, run, args, body, text, context } = question.event;
  const parts = {
    title: `${agent ?? "An agent"} wants to ${op} ${[tool, type, id, role].filter(Boolean).join(" ")}`,
    where: `In ${run}, namespace ${question.ns}${context?.cwd ? `, directory ${context.cwd}` : ""}. It expires at ${new Date(question.expires_at).toLocaleTimeString()}.`,
    why: question.reasons.map(({ rule, message }) => `${rule}: ${message ?? ""}`).join("\n"),
    request: question.request ?? "Nothing is recorded.",
    call: JSON.stringify(args ?? body ?? text ?? {}, null, 2),
    present: JSON.stringify(question.present?.body ?? null, null, 2),
  };
  for (const part of card.querySelectorAll("[data-part]")) part.textContent = visible(parts[part.dataset.part]);
  const present = card.querySelector("[data-part=present]");
  present.hidden = present.previousElementSibling.hidden = !question.present;
  // An answered card stays where it is, so that no other comes under the pointer.
  const controls = card.querySelectorAll("button, input");
  for (const button of card.querySelectorAll("button")) {
    button.addEventListener("click", async () => {
      for (const control of controls) control.disabled = true;
      const said = await answer(question, button.value, card.querySelector("input").value.trim()).catch((error) => {
        for (const control of controls) control.disabled = false;
        return error.message;
      });
      steadily(() => card.querySelector(".outcome").replaceChildren(visible(said)));
    });
  }
  return card;
}

async function load() {
  byID("token-form").hidden = Boolean(sessionStorage.getItem("approver"));
  if (!byID("token-form").hidden) return;
  try {
    const wanted = decodeURIComponent(location.hash.slice(1));
    const questions = (await call("list", {})).filter(({ ns, seq }) => !wanted || wanted === `${ns}/${seq}`);
    const none = wanted ? "This no longer waits: it has been answered, or has expired." : "Nothing is waiting.";
    steadily(() => {
      byID("questions").replaceChildren(...questions.map(draw));
      tell(questions.length ? "" : none);
    });
  } catch (error) {
    tell(error.message);
  }
}

byID("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("approver", byID("token").value.trim());
  event.target.reset();
  load();
});
addEventListener("hashchange", load);
load();
