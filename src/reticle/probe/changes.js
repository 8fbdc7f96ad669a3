// What changed in a live page since Python last asked.

import { listen, real, wrap } from "./builtins.js";
import { squeeze } from "./names.js";

const MAX_CHANGES = 300;
/** @type {[at: number, type: string, data: Record<string, unknown>][]} */
const changes = [];
/** Mutations that came while `changes` was full. Most are pushed out unread, so none is described until it is asked for.
 * @type {{at: number, records: MutationRecord[]}[]} */
const backlog = [];
let backlogSize = 0;

/** @param {string} type @param {Record<string, unknown>} data */
export function noteChange(type, data, at = real.Date.now()) {
  if (changes.push([at, type, data]) <= MAX_CHANGES) return;
  // Claims name the rarer sorts, so changes to the DOM make way first.
  changes.splice(Math.max(0, changes.findIndex(([, sort]) => sort.startsWith("dom."))), 1);
}

/** @param {string} type @param {Node} node @param {number} at */
function noteNode(type, node, at) {
  const holder = node instanceof Element ? node : node.parentElement;
  if (node instanceof Comment || holder?.closest("head, script, style")) return;
  noteChange(type, { tag: node.nodeName.toLowerCase(), text: squeeze(node.textContent?.slice(0, 1500)) }, at);
}

/** @param {MutationRecord[]} records @param {number} at */
function noteMutations(records, at) {
  for (const record of records.slice(-MAX_CHANGES)) {
    if (record.type === "attributes") {
      noteChange("dom.attr", { tag: record.target.nodeName.toLowerCase(), name: record.attributeName ?? "" }, at);
    } else if (record.type === "characterData") {
      noteNode("dom.text", record.target, at);
    }
    for (const node of [...record.removedNodes].slice(0, 20)) noteNode("dom.removed", node, at);
    for (const node of [...record.addedNodes].slice(0, 20)) noteNode("dom.added", node, at);
  }
}

/** @param {MutationRecord[]} records */
function mutated(records) {
  if (changes.length < MAX_CHANGES) {
    noteMutations(records, real.Date.now());
  } else {
    backlog.push({ at: real.Date.now(), records });
    for (backlogSize += records.length; backlogSize - backlog[0].records.length >= MAX_CHANGES; backlog.shift()) {
      backlogSize -= backlog[0].records.length;
    }
  }
}

export function takeChanges() {
  for (const { at, records } of backlog.splice(0)) noteMutations(records, at);
  backlogSize = 0;
  return changes.splice(0);
}

export function watchChanges() {
  const observer = new MutationObserver((records) => document.readyState !== "loading" && mutated(records));
  const options = { subtree: true, childList: true, attributes: true, characterData: true };
  observer.observe(document, options);
  wrap(Element.prototype, "attachShadow", (call) => {
    const root = call();
    observer.observe(root, options);
    return root;
  });
  for (const name of ["setItem", "removeItem", "clear"]) {
    wrap(Storage.prototype, name, (call, _, [key]) => {
      call();
      noteChange("storage.change", { operation: name, key: String(key ?? "") });
    });
  }
  /** @param {string} type @param {string} name @param {any} target */
  const noteAnimation = (type, name, target) =>
    noteChange(type, { name, target: target.dataset?.testid || target.id || target.localName || "" });
  for (const [event, type] of [["start", "anim.start"], ["end", "anim.end"]]) {
    listen(window, `animation${event}`, (each) => noteAnimation(type, each.animationName, each.target));
    listen(window, `transition${event}`, (each) => noteAnimation(type, each.propertyName, each.target));
  }
  wrap(Element.prototype, "animate", (call, target) => {
    const animation = call();
    noteAnimation("anim.start", animation.id, target);
    listen(animation, "finish", () => noteAnimation("anim.end", animation.id, target));
    return animation;
  });
}
