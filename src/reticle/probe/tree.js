// What the page shows, as a list of nodes in page order. `reticle.model.Node` describes one.

import { shadowRoots } from "./activity.js";
import { real } from "./builtins.js";
import { coveredByOverlay, findOverlay, outOfReach } from "./gestures.js";
import { handlersOf, hoverTargets } from "./listeners.js";
import { FIELDS, FLAG, PRESSABLE, decorated, fallbackName, givenName, roleOf, squeeze, statesOf, valueOf } from "./names.js";
import { refOf } from "./refs.js";

/**
 * @typedef {[role: string, name: string, value: string, flags: number, ref: number, slot: number, detail?: object]} Row
 * @typedef {object} Scope what an element inherits from its ancestors
 * @property {number} slot a hash of the path from the root; like rows share it
 * @property {number} depth
 * @property {number} flags
 * @property {number} group the ref of the enclosing form or dialog
 * @property {string[] | null} content collects the text inside a control, which names it
 * @property {{flags: number}} unclaimed the handlers of an ancestor, for the first node inside it
 */

/** Hosts' toolbars and development overlays, which are not the app. */
const TOOLBARS = `vercel-live-feedback, #vercel-toolbar, iframe[src*="vercel.live"], [data-netlify-deploy-id],
  iframe[src*="app.netlify.com/cdp"], #netlify-drawer, nextjs-portal, next-route-announcer, vite-error-overlay,
  astro-dev-toolbar, #__vue-devtools-container__, #nuxt-devtools-container, #djDebug, .sf-toolbar,
  .tsqd-parent-container, #webpack-dev-server-client-overlay`;
const UNSEEN = new Set("script style noscript template head desc defs metadata".split(" "));
const LANDMARKS = new Set("img progressbar meter iframe dialog alertdialog listbox".split(" "));
const GESTURES = FLAG.click | FLAG.doubleClick | FLAG.hover | FLAG.context;
const CONSTRAINTS = ["required", "min", "max", "step", "pattern", "minlength", "maxlength", "accept", "autocomplete", "inputmode"];

/** An id that a person wrote. Generated ones differ from load to load, and do not always have a digit. */
const WRITTEN_ID = /^[a-z]{2,16}([-_][a-z]{2,7})*$/i;
const [MOST_ELEMENTS, MOST_DEPTH] = [200_000, 1000];

/** `reticle.browser.frame` knows this error by its start. @param {string} what */
const pastLimit = (what) => new RangeError(`past a limit: ${what}`);

let unwanted = TOOLBARS;

/** Treat what the user ignores as a toolbar. @param {string} selectors */
export function hide(selectors) {
  unwanted = `${TOOLBARS}, ${selectors}`;
}

/** Shadow roots met in the last reading. @type {ShadowRoot[]} */
export const openRoots = [];

/** @param {number} seed @param {string} text */
export function hashed(seed, text) {
  for (let index = 0; index < text.length; index++) seed = (Math.imul(seed, 31) + text.charCodeAt(index)) | 0;
  return seed;
}

/** What a planner needs to know of a control. @param {any} element @param {string} role @param {Scope} scope */
export function detailOf(element, role, scope) {
  /** @type {Record<string, unknown>} */
  const detail = {};
  const tag = element.localName;
  const testid = element.getAttribute("data-testid") ?? element.getAttribute("data-test-id");
  if (testid) detail.testid = testid;
  if (role === "link" && element.hasAttribute("href")) {
    const url = URL.parse(element.getAttribute("href"), document.baseURI);
    if (url) detail.href = url.origin === location.origin ? url.pathname + url.search + url.hash : url.href;
  }
  const form = element.form instanceof HTMLFormElement ? element.form : null;
  if (form || scope.group) detail.group = form ? refOf(form) : scope.group;
  if (element.title) detail.title = element.title;
  if (element.isContentEditable) detail.type = "contenteditable";
  if (tag === "select") {
    detail.type = "select";
    detail.options = [...element.options].filter((each) => !each.disabled).map((each) => each.label);
    if (!element.value && (element.required || !element.multiple)) detail.blank = true;
  } else if (tag === "input" || tag === "textarea" || tag === "button") {
    detail.type = element.type;
  }
  if (tag !== "select" && (element.ariaHasPopup ? element.ariaHasPopup === "listbox" : role === "combobox")) {
    const shown = tag === "input" ? element.value : element.textContent;
    if (!/[\p{L}\p{N}]/u.test(shown) || element.hasAttribute("data-placeholder")) detail.blank = true;
  }
  if (detail.type === "submit" && form) {
    const given = (/** @type {string} */ name) => element.getAttribute(`form${name}`) ?? form.getAttribute(name) ?? "";
    detail.action = URL.parse(given("action"), location.href)?.pathname ?? "";
    if (given("method").toLowerCase() === "post") detail.posts = true;
  } else if (detail.type && tag !== "button") {
    detail.keys = [element.getAttribute("name"), element.id, element.getAttribute("placeholder")].filter(Boolean);
    const given = CONSTRAINTS.filter((name) => element.hasAttribute(name));
    detail.rules = Object.fromEntries(given.map((name) => [name, element.getAttribute(name)]));
    // A date picker's text field often says what it is only in its class.
    const picks = /(?:[Dd]ate|[Tt]ime)(?=-?[Pp]icker|-?[Ff]ield|-?[Ii]nput)/.exec(element.className)?.[0];
    if (picks && !/(up|vali)date/i.test(element.className)) Object.assign(detail.rules ?? {}, { picks: picks.toLowerCase() });
  }
  return detail;
}

/** @param {any} element @returns {Iterable<Node>} the children as they are rendered */
function childrenOf(element) {
  const root = element.shadowRoot ?? shadowRoots.get(element);
  if (root) return root.childNodes;
  if (element.localName === "slot" && element.assignedNodes().length) return element.assignedNodes();
  if (element.localName === "details" && !element.open) return element.querySelectorAll(":scope > summary");
  return element.childNodes;
}

/**
 * `hints` adds what only a planner needs. `within` reads one element. `around` is put in front of each visit.
 * @param {{hints: boolean, within?: Element, around?: (element: Element, rows: Row[], visit: () => void) => void}} options
 * @returns {Row[]}
 */
export function readTree({ hints, within, around }) {
  /** @type {Row[]} */
  const rows = [];
  if (!document.documentElement) return rows;
  if (document.all.length > MOST_ELEMENTS) throw pastLimit("the page has more than 200,000 elements");
  for (const toolbar of within ? [] : /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(unwanted))) {
    if (toolbar.style.display !== "none") toolbar.style.setProperty("display", "none", "important");
  }
  const hovering = new Set(hints ? hoverTargets(document) : []);
  const overlay = hints ? findOverlay() : null;
  openRoots.length = 0;
  /** What joins the next text to the last: nothing, a space, or null for a new line. @type {string | null} */
  let glue = null;

  /** @param {Element} element @param {Scope} scope @param {number} claimable */
  function flagsFor(element, scope, claimable) {
    const claimed = scope.unclaimed.flags & claimable;
    scope.unclaimed.flags &= ~claimed;
    const flags = scope.flags | claimed;
    return overlay && coveredByOverlay(element, overlay) ? flags | FLAG.covered : flags;
  }

  /** @param {string} data @param {Element} parent @param {Scope} scope */
  function addText(data, parent, scope) {
    if (scope.content) return void scope.content.push(data);
    const text = squeeze(data);
    if (glue !== null && /^\s/.test(data)) glue = " ";
    if (!text) return;
    const flags = flagsFor(parent, scope, GESTURES) | (glue === null ? 0 : FLAG.inline);
    rows.push(["text", text, glue ?? "", flags, refOf(parent), scope.slot]);
    glue = /\s$/.test(data) ? " " : "";
  }

  /** @param {any} element @param {Scope} outer @param {boolean} pointerAbove */
  function visit(element, outer, pointerAbove) {
    const tag = element.localName;
    if (UNSEEN.has(tag)) return;
    if (tag === "title") return void outer.content?.push(element.textContent);
    const style = real.styleOf(element);
    const display = style.display;
    if (display === "none" || element.hidden === "until-found") return;
    const inline = (display === "inline" || display === "contents") && tag !== "br";
    const role = roleOf(element);
    const control = PRESSABLE.has(role) || FIELDS.has(role) || tag === "select";
    if (!inline && !control && style.overflowY !== "visible" && element.clientHeight === 0) {
      const clips = style.position !== "static" || element.scrollHeight > 0;
      if (clips && element !== document.body && element !== document.documentElement) return;
    }
    const visible = style.visibility === "visible";

    const id = element.getAttribute("id");
    const scope = { ...outer, slot: hashed(outer.slot, id && WRITTEN_ID.test(id) ? tag + id : tag) };
    if (++scope.depth > MOST_DEPTH) throw pastLimit("the page's elements nest more than 1,000 deep");
    if (style.opacity === "0" && tag !== "html" && !element.getAnimations().length) scope.flags |= FLAG.transparent;
    if (style.textDecorationLine === "line-through") scope.flags |= FLAG.struck;
    if (element.inert) scope.flags |= FLAG.covered;
    if (role === "heading") scope.flags |= FLAG.heading;
    if (role === "form" || role.endsWith("dialog")) scope.group = refOf(element);
    const root = element.shadowRoot ?? shadowRoots.get(element);
    if (root) openRoots.push(root);
    if (root && hints) for (const target of hoverTargets(root)) hovering.add(target);

    const pointer = style.cursor === "pointer";
    let own = 0;
    if (hints && !(outer.content && !control)) {
      const handlers = handlersOf(element);
      // Any listener may be delegating for what is inside.
      scope.flags |= (handlers & (FLAG.doubleClick | FLAG.keys)) | (handlers & FLAG.click ? FLAG.maybeClick : 0);
      if (element !== document.body && element !== document.documentElement) own = handlers & GESTURES;
      if (pointer && !pointerAbove && !(tag === "label" && element.control)) own |= FLAG.click;
      if (hovering.has(element)) own |= FLAG.hover;
      if (own) scope.unclaimed = { flags: own | (outer.unclaimed.flags & FLAG.hover) };
      if (own) outer.unclaimed.flags &= ~FLAG.hover;
    }

    /** @type {Row | null} */
    let row = null;
    if (outer.content && !control) {
      const label = visible && (element.ariaLabel ?? element.getAttribute("alt"));
      if (label && !element.textContent.trim()) return void outer.content.push(` ${label} `);
    } else if (visible && (control || LANDMARKS.has(role))) {
      const flags = flagsFor(element, scope, control && !own ? FLAG.hover : own) | statesOf(element);
      const slot = control ? hashed(scope.slot, role) : scope.slot;
      const detail = detailOf(element, role, outer);
      row = [role, givenName(element), valueOf(element, role), flags, refOf(element), slot, detail];
      if (tag === "img" && element.complete && !element.naturalWidth && element.currentSrc) row[3] |= FLAG.broken;
      if (hints && control && outOfReach(element)) row[3] |= FLAG.covered;
      rows.push(row);
      if (control) scope.content = [];
    }

    if (!inline || row) glue = null;
    if (!inline) outer.content?.push(" ");
    const before = rows.length;
    if (!/^(select|textarea|iframe|canvas|video|audio|progress|meter)$/.test(tag)) {
      const readable = visible && (scope.content || !(scope.flags & FLAG.transparent));
      for (const child of childrenOf(element)) {
        if (child.nodeType === 1) enter(/** @type {Element} */ (child), scope, pointer);
        else if (child.nodeType === 3 && readable) addText(/** @type {Text} */ (child).data, element, scope);
      }
    }
    if (!inline || row) glue = null;
    if (!inline) outer.content?.push(" ");

    if (row) {
      const written = control ? (scope.content?.join("") ?? "") : "";
      const content = squeeze(written);
      if (!PRESSABLE.has(role)) row[2] ||= content;
      else if (!row[1]) row[1] = content && decorated(element, written);
      else if (content && content !== row[1]) Object.assign(row[6] ?? {}, { text: content });
      row[1] ||= fallbackName(element) || (PRESSABLE.has(role) && tag !== "input" ? decorated(element, "") : "");
      if (role === "link" || role === "button") outer.content?.push(row[1]);
    } else if (visible && !outer.content && rows.length === before) {
      // An empty element that takes clicks, or that looks like it might. Every build must list the same ones.
      const wanted = tag === "svg" || tag === "i" || (pointer && !pointerAbove) || handlersOf(element) & GESTURES;
      if (wanted && element !== document.body && element.getClientRects().length) {
        const name = givenName(element) || fallbackName(element);
        rows.push(["icon", name, "", flagsFor(element, scope, GESTURES), refOf(element), scope.slot]);
      }
    }
  }

  /** @type {(element: Element, outer: Scope, pointerAbove: boolean) => void} */
  const enter = around ? (element, ...rest) => around(element, rows, () => visit(element, ...rest)) : visit;
  const delegated = hints ? handlersOf(window) | handlersOf(document) : 0;
  const flags = (delegated & (FLAG.doubleClick | FLAG.keys)) | (delegated & FLAG.click ? FLAG.maybeClick : 0);
  enter(within ?? document.documentElement, { slot: 0, depth: 0, flags, group: 0, content: null, unclaimed: { flags: 0 } }, false);
  return rows;
}
