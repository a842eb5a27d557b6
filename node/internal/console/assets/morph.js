"use strict";

// morph makes the children of one element like those of another, and touches
// only what differs, so that focus, typing, selections and open folds survive.
//
// An id, a data-key, a form's action or what a button sends is an element's identity:
// it never turns into another. data-keep marks what the script fills. With holding, a data-hold
// element that has gone stays for as long as it is pointed at or has the focus,
// so that no other slides under a click.
function morph(old, fresh, holding) {
  const wanted = new Set([...fresh.childNodes].map(keyOf));
  const keyed = new Map();
  const held = new Set();
  for (const node of [...old.childNodes]) {
    const key = keyOf(node);
    if (key === null) continue;
    if (wanted.has(key)) {
      keyed.set(key, node);
    } else if (holding && node.matches("[data-hold]:is(:hover, :focus-within)")) {
      node.classList.add("gone");
      held.add(node);
    } else {
      node.remove();
    }
  }

  let cursor = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    while (held.has(cursor)) cursor = cursor.nextSibling;
    const key = keyOf(node);
    let match = key === null ? cursor : keyed.get(key);
    keyed.delete(key);
    while (key === null && match && (keyOf(match) !== null || match.nodeName !== node.nodeName)) match = match.nextSibling;
    if (match && match === cursor) cursor = cursor.nextSibling;
    else old.insertBefore(match ?? node, cursor);
    if (match) morphNode(match, node, holding);
  }
  while (cursor) {
    const next = cursor.nextSibling;
    if (!held.has(cursor)) cursor.remove();
    cursor = next;
  }
}

function keyOf(node) {
  if (!(node instanceof Element)) return null;
  const names = ["id", "data-key", "action", "formaction", ...(node.matches("button") ? ["value"] : [])];
  return names.map((name) => node.getAttribute(name)).find(Boolean) ?? null;
}

// These attributes are the reader's and the script's, whatever the node sends.
const ours = ["open", "tabindex"];

function morphNode(old, fresh, holding) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("[data-keep], [aria-busy], textarea:focus") || old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) {
    if (!ours.includes(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!ours.includes(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morph(old, fresh, holding);
}
