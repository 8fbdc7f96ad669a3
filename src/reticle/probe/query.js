// Locators, and the facts about the elements that they match. `reticle.page.facts` has the records.

import { shadowRoots } from "./activity.js";
import { real } from "./builtins.js";
import { cluesFor, componentsAround } from "./frameworks.js";
import { parentOf, pointOn } from "./gestures.js";
import { handlersOf } from "./listeners.js";
import { FIELDS, FLAG, PRESSABLE, decorated, fallbackName, givenName, roleOf, squeeze, statesOf, valueOf } from "./names.js";
import { elementOf, refOf } from "./refs.js";
import { detailOf, readTree } from "./tree.js";

/** @typedef {Partial<Record<"role" | "name" | "text" | "label" | "placeholder" | "testid" | "alt" | "component", string>>} Locator */

export const LIVE_REGIONS = new Set(["alert", "status", "log"]);
const NAMED_BY_CONTENT = new Set([...LIVE_REGIONS, "heading", "cell", "columnheader", "row", "listitem", "tooltip", ""]);
const NOT_CONTENT = new Set("head script style noscript template".split(" "));

/** @param {Element} element */
const shadowOf = (element) => element.shadowRoot ?? shadowRoots.get(element);

/** Every element inside `root`, through shadow roots. @param {Element | Document | ShadowRoot} root @param {Element[]} found */
export function elementsIn(root, found = []) {
  const own = root instanceof Element && shadowOf(root);
  if (own) elementsIn(own, found);
  const all = root.querySelectorAll("*");
  for (let index = 0; index < all.length; index++) {
    found.push(all[index]);
    const shadow = shadowOf(all[index]);
    if (shadow) elementsIn(shadow, found);
  }
  return found;
}

/** @param {string | number | null} scope a selector or a ref @returns {Element[]} none of them inside another */
export function rootsOf(scope) {
  if (scope === null) return document.documentElement ? [document.documentElement] : [];
  if (typeof scope === "number") return [elementOf(scope)].filter(Boolean);
  const light = [...document.querySelectorAll(scope)];
  const all = light.length ? light : elementsIn(document).filter((each) => each.matches(scope));
  return all.filter((each) => !each.parentElement?.closest(scope));
}

/** All the text in a node, shown or not. @param {Node} node @returns {string} */
export function sourceText(node) {
  if (node instanceof Text) return node.data;
  if (node instanceof Element && (NOT_CONTENT.has(node.localName) || node.localName === "textarea")) return "";
  const shadow = node instanceof Element && shadowOf(node);
  let text = shadow ? sourceText(shadow) : "";
  for (let child = node.firstChild; child; child = child.nextSibling) text += sourceText(child);
  return text;
}

/** @param {Element} element @param {string} role */
function accessibleName(element, role) {
  const given = givenName(element);
  if (given) return given;
  if (PRESSABLE.has(role)) {
    const plain = !element.firstElementChild && !shadowOf(element) && squeeze(element.textContent);
    const name = plain ? decorated(element, element.textContent) : readTree({ hints: false, within: element })[0]?.[1];
    return name || squeeze(sourceText(element)) || fallbackName(element);
  }
  const content = NAMED_BY_CONTENT.has(role) && (/** @type {HTMLElement} */ (element).innerText ?? sourceText(element));
  return squeeze(content || "") || fallbackName(element);
}

/** @param {Element} element @param {boolean} painted also leave out what is wholly transparent @returns {boolean} */
export function isRendered(element, painted) {
  if (element.localName === "option") {
    const list = element.closest("select");
    if (list) return isRendered(list, painted);
  }
  if (real.styleOf(element).display === "contents") {
    const parent = parentOf(element);
    return isRendered(parent.host ?? parent, painted);
  }
  return element.checkVisibility({ visibilityProperty: true, opacityProperty: painted });
}

/** It takes up room, and no collapsed ancestor clips it away. @param {Element} element @param {string} role */
function isShown(element, role) {
  if (!isRendered(element, false)) return false;
  if (LIVE_REGIONS.has(role) && !sourceText(element).trim()) return false;
  for (let node = element; node && node !== document.body; node = parentOf(node)) {
    if (!(node instanceof HTMLElement) || (node.clientHeight && node.clientWidth)) continue;
    const { overflowY, display } = real.styleOf(node);
    if (overflowY !== "visible" && display !== "inline" && display !== "contents") return false;
  }
  const { width, height } = element.getBoundingClientRect();
  return (width > 0 && height > 0) || element.matches("option, input") || Boolean(sourceText(element).trim());
}

/** @param {Element} element */
export function hasFocus(element) {
  return /** @type {Document} */ (element.getRootNode()).activeElement === element && element !== document.body;
}

/** @param {any} element @returns {import("./tree.js").Row} */
export function rowFor(element) {
  const role = roleOf(element);
  const scope = { slot: 0, depth: 0, flags: 0, group: 0, content: null, unclaimed: { flags: 0 } };
  const detail = detailOf(element, role, scope);
  const name = accessibleName(element, role).slice(0, 2000);
  if (PRESSABLE.has(role) && givenName(element)) detail.text = squeeze(sourceText(element)).slice(0, 2000);
  if (role === "link" && element.closest("form")) detail.group = refOf(element.closest("form"));
  if (role === "form") detail.action = element.getAttribute("action") ?? "";
  const value = element.isContentEditable ? squeeze(element.innerText) : valueOf(element, role);
  const flags = statesOf(element) | (handlersOf(element) & FLAG.click) | (hasFocus(element) ? FLAG.focused : 0);
  return [role || "generic", name, value, flags, refOf(element), 0, detail];
}

/** @param {Element} element @param {string[]} attrs @param {boolean} pointer also test whether a pointer reaches it */
export function factsFor(element, attrs = [], pointer = false, visible = isShown(element, roleOf(element))) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const present = attrs.filter((name) => element.hasAttribute(name));
  return {
    node: rowFor(element),
    tag: element.localName,
    visible,
    painted: visible && isRendered(element, true),
    inViewport: visible && x < innerWidth && y < innerHeight && x + width > 0 && y + height > 0,
    receivesPointer: pointer && visible && pointOn(element, false).x !== undefined,
    attrs: Object.fromEntries(present.map((name) => [name, element.getAttribute(name)])),
  };
}

const MOST_TRACED = 50;

/** Facts with what is known of the element's source. @param {Element} element @param {object} facts */
export const traced = (element, facts = factsFor(element)) => ({ ...facts, clues: cluesFor(element) });

/** @param {string | null} text @param {string} part */
const mentions = (text, part) => squeeze(text).toLowerCase().includes(squeeze(part).toLowerCase());

/** @param {Element} element */
const testidOf = (element) => element.getAttribute("data-testid") ?? element.getAttribute("data-test-id");

/** @param {Element} element */
const captionOf = (element) =>
  element.localName === "input" && roleOf(element) === "button" ? fallbackName(element) : sourceText(element);

/** What a person reads in a row. What they typed into a field is not the page's text. @param {import("./tree.js").Row} row */
export function wordsOf([role, name, value, flags, ref, , detail]) {
  if (role === "text") return (flags & FLAG.inline ? value : " ") + name;
  const element = elementOf(ref);
  if (flags & FLAG.transparent || element.localName === "textarea") return " ";
  if (FIELDS.has(role)) return element.localName === "input" ? " " : ` ${value}`;
  const captioned = element.localName === "input" ? role === "button" : sourceText(element).trim() || element.shadowRoot;
  return PRESSABLE.has(role) && captioned ? ` ${/** @type {any} */ (detail)?.text ?? name}` : " ";
}

/** An element that shows may hold the text only in a part that does not. @param {Element} element @param {string} text */
function showsText(element, text) {
  if (!element.firstElementChild && !shadowOf(element)) return true;
  const shown = readTree({ hints: false, within: element }).map(wordsOf).join("");
  return mentions(shown.replace(/\s/g, ""), text.replace(/\s/g, ""));
}

/** Someone who has read the source does not know what CSS adds to a name. @param {Element} element @param {string} name */
function isNamed(element, name) {
  const actual = accessibleName(element, roleOf(element));
  return actual === name || (actual.includes(name) && !givenName(element) && squeeze(sourceText(element)) === name);
}

/** @param {Element} element @param {Locator} locator */
function fits(element, { role, name, text, label, placeholder, testid, alt, component }) {
  if (testid && testidOf(element) !== testid) return false;
  if (role && roleOf(element) !== role) return false;
  if (placeholder && !mentions(element.getAttribute("placeholder"), placeholder)) return false;
  if (alt && !mentions(element.getAttribute("alt"), alt)) return false;
  if (label && (element.hasAttribute("alt") || !mentions(givenName(element), label))) return false;
  if (text && !mentions(captionOf(element), text)) return false;
  if (name && !role && !roleOf(element)) return false;
  if (name && !isNamed(element, squeeze(name))) return false;
  if (component) {
    // Alone, a component means its outermost elements. With other terms, anything in it.
    const alone = !(role || name || text || label || placeholder || testid || alt);
    if (!componentsAround(element).some((each) => each.name === component && (each.outermost || !alone))) return false;
  }
  return !element.closest("head, script, style, noscript");
}

/** The control that an element is part of, or else the element. @param {Element} element */
export function controlAround(element) {
  for (let node = element; node; node = parentOf(node)) {
    if (node instanceof Element && (PRESSABLE.has(roleOf(node)) || FIELDS.has(roleOf(node)))) return node;
  }
  return element;
}

/**
 * @param {Locator} locator
 * @param {{scope: string | number | null, self: boolean, limit: number, attrs: string[], pointer: boolean}} options
 */
export function findElements(locator, { scope, self, limit, attrs, pointer }) {
  const roots = rootsOf(scope);
  let matches = (self ? roots : roots.flatMap((root) => elementsIn(root))).filter((each) => fits(each, locator));
  if (locator.text && !self && Object.keys(locator).every((each) => each === "text" || each === "component")) {
    // Every ancestor has the text too. What is meant is the innermost, or the control that it names.
    const outer = new Set(matches.map((each) => each.parentElement ?? /** @type {any} */ (each.parentNode).host));
    matches = [...new Set(matches.filter((each) => !outer.has(each)).map(controlAround))];
  }
  const { text } = locator;
  const shown = new Set(matches.filter((each) => isShown(each, roleOf(each)) && (!text || showsText(each, text))));
  const ordered = [...shown, ...matches.filter((each) => !shown.has(each))];
  return {
    count: matches.length,
    shown: shown.size,
    scoped: roots.length > 0,
    named: !locator.component || elementsIn(document).some((each) => componentsAround(each).length),
    elements: ordered.slice(0, limit).map((each, index) => {
      const facts = factsFor(each, attrs, pointer, shown.has(each));
      return index < MOST_TRACED ? traced(each, facts) : facts;
    }),
  };
}

/** What the page has instead, when a locator matches nothing. @param {string | null} role */
export function surroundings(role) {
  const all = elementsIn(document);
  /** @param {(role: string) => boolean} wanted @param {number} limit */
  const having = (wanted, limit) => all.filter((each) => wanted(roleOf(each)) && isRendered(each, false)).slice(0, limit);
  const named = having((each) => (role ? each === role : PRESSABLE.has(each) || FIELDS.has(each)), 2000);
  const regions = having((each) => /^(main|navigation|form|table|dialog|alertdialog|region)$/.test(each), 10);
  return {
    testids: [...new Set(all.map(testidOf).filter(Boolean))].slice(0, 20),
    regions: regions.map((each) => squeeze(`${roleOf(each)} ${givenName(each)}`)),
    names: named.map((each) => accessibleName(each, roleOf(each)).slice(0, 500)),
    empty: Boolean(document.querySelector('[data-empty], [data-testid*="empty" i], [class*="empty-state" i]')),
  };
}
