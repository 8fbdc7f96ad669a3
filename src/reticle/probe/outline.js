// The tree with its structure, for an agent to read, and the page as plain text, for claims about it.

import { real } from "./builtins.js";
import { FIELDS, FLAG, PRESSABLE, givenName, roleOf, squeeze } from "./names.js";
import { LIVE_REGIONS, elementsIn, hasFocus, isRendered, rootsOf, sourceText, wordsOf } from "./query.js";
import { refOf } from "./refs.js";
import { readTree } from "./tree.js";

/** @typedef {import("./tree.js").Row} Row */

const MAX_UNREAD = 50;
const PASS_THROUGH = new Set(["", "generic", "rowgroup"]);

/** @param {Row} row */
const isOperable = ([role, , , flags]) =>
  PRESSABLE.has(role) || FIELDS.has(role) || role === "listbox" || Boolean(flags & FLAG.click);

/**
 * Read until there are `limit` lines. A span is an element with a role, and the rows inside it.
 * @param {{scope: string | number | null, interactive: boolean, limit: number}} options
 */
export function readOutline({ scope, interactive, limit }) {
  /** @type {Row[]} */
  const all = [];
  /** @type {{start: number, end: number, node: Row, columns: string}[]} */
  const spans = [];
  /** @type {number[]} */
  const unread = [];
  let [lines, counted, truncated] = [0, 0, false];

  /** @param {Element} element @param {Row[]} rows @param {() => void} visit */
  function around(element, rows, visit) {
    for (; counted < rows.length; counted++) if (!interactive || isOperable(rows[counted])) lines++;
    if (lines >= limit) {
      if (unread.length < MAX_UNREAD && element.checkVisibility()) unread.push(refOf(element));
      truncated ||= unread.length > 0;
      return;
    }
    if (element.ariaHidden === "true") return;
    const [start, place] = [rows.length, spans.length];
    visit();
    if (rows.length === start) return;
    const role = roleOf(element);
    const own = rows[start][0] === role && rows[start][4] === refOf(element);
    if (own && hasFocus(element)) rows[start][3] |= FLAG.focused;
    if (interactive && !LIVE_REGIONS.has(role)) return;
    const style = real.styleOf(element);
    const columns = style.display.endsWith("grid") ? style.gridTemplateColumns : "";
    const name = own ? rows[start][1] : squeeze(role ? givenName(element) : element.ariaLabel);
    if (own ? rows.length === start + 1 : PASS_THROUGH.has(role) && !name && !columns.includes(" ")) return;
    if (!own && (rows.length > start + 1 || rows[start][0] !== "text")) lines++;
    /** @type {Row} */
    const node = own ? rows[start] : [role || "generic", name, "", 0, refOf(element), 0];
    spans.splice(place, 0, { start: all.length + start, end: all.length + rows.length, node, columns });
  }

  const roots = rootsOf(scope);
  for (const root of roots.filter((each) => scope === null || isRendered(each, false))) {
    counted = 0;
    all.push(...readTree({ hints: true, within: scope === null ? undefined : root, around }));
  }
  return { nodes: all, spans, unread, truncated, scoped: roots.length > 0 };
}

export function readStatus() {
  const dialogs = [...document.querySelectorAll('dialog[open], [role="dialog"], [role="alertdialog"]')];
  const title = (/** @type {Element} */ each) => givenName(each) || squeeze(each.querySelector("h1, h2, h3")?.textContent);
  return { url: location.href, title: document.title, dialogs: dialogs.filter((each) => isRendered(each, true)).map(title) };
}

/** @param {string | number | null} scope @param {boolean} self only the scope's own text, not its children's */
export function readText(scope, self) {
  const roots = rootsOf(scope);
  const visibleRoots = roots.filter((each) => scope === null || isRendered(each, true));
  const rows = visibleRoots.flatMap((root) =>
    readTree({ hints: false, within: root }).filter((row) => !self || row[4] === refOf(root)),
  );
  const sparse = (/** @type {Element} */ each) =>
    Number(each.ariaRowCount) > each.querySelectorAll('tr, [role="row"]').length ||
    Number(each.ariaSetSize) > (each.parentElement?.childElementCount ?? 0);
  const counted = "[aria-rowcount], [aria-setsize]";
  return {
    shown: squeeze(rows.map(wordsOf).join("")),
    source: self ? "" : squeeze(roots.map(sourceText).join(" ")),
    scoped: roots.length > 0,
    blank: !rows.length && !roots.some((root) => elementsIn(root).some((each) => each.matches("canvas, video"))),
    virtualized: roots.some((root) => [root, ...root.querySelectorAll(counted)].some(sparse)),
  };
}
