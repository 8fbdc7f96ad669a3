// Which gestures an element may answer, although no role says so.

import { wrap } from "./builtins.js";
import { FLAG } from "./names.js";

/** @type {Record<string, number>} */
const EVENT_FLAGS = Object.assign(Object.create(null), {
  click: FLAG.click, mousedown: FLAG.click, mouseup: FLAG.click, pointerdown: FLAG.click, pointerup: FLAG.click,
  dblclick: FLAG.doubleClick, doubleclick: FLAG.doubleClick, contextmenu: FLAG.context,
  mouseenter: FLAG.hover, mouseover: FLAG.hover, pointerenter: FLAG.hover, pointerover: FLAG.hover,
  keydown: FLAG.keys, keyup: FLAG.keys, keypress: FLAG.keys, blur: FLAG.keys, focusout: FLAG.keys, change: FLAG.keys,
});

/** @type {WeakMap<EventTarget, number>} */
const listening = new WeakMap();
/** The event types that anything in this document listens for. @type {Set<string>} */
export const heard = new Set();

export function watchListeners() {
  wrap(EventTarget.prototype, "addEventListener", (call, self, [type]) => {
    const target = self ?? window;
    heard.add(type);
    if (EVENT_FLAGS[type]) listening.set(target, (listening.get(target) ?? 0) | EVENT_FLAGS[type]);
    return call();
  });
}

/** The flags of the handlers on `target` itself. @param {any} target */
export function handlersOf(target) {
  let flags = listening.get(target) ?? 0;
  if (target.onclick || target.onmousedown) flags |= FLAG.click;
  if (target.ondblclick) flags |= FLAG.doubleClick;
  if (target.oncontextmenu) flags |= FLAG.context;
  if (target.onmouseenter || target.onmouseover) flags |= FLAG.hover;
  if (target.onkeydown || target.onkeyup || target.onblur || target.onchange) flags |= FLAG.keys;
  if (target === window) return flags;
  // Frameworks that delegate keep each element's handlers on the element.
  for (const key of Object.keys(target)) {
    if (key.startsWith("_reactListening")) return 0; // React's root listens for every event there is.
    if (key.startsWith("__reactProps$") || key.startsWith("__reactEventHandlers$")) {
      const props = target[key];
      if (!props?.onClick && !listening.has(target)) flags &= ~FLAG.click; // React's placeholder `onclick`.
      for (const name in props) {
        if (props[name] && name.startsWith("on")) flags |= EVENT_FLAGS[name.slice(2).toLowerCase()] ?? 0;
      }
    } else if (key.startsWith("__") || key.startsWith("$$")) {
      flags |= EVENT_FLAGS[key.slice(2)] ?? 0;
    }
  }
  return flags;
}

/** @type {WeakMap<CSSStyleSheet, {rules: number, selectors: string[]}>} */
const hoverRules = new WeakMap();
const REVEALING = ["display", "visibility", "opacity", "max-height"];

/** @param {CSSRuleList} rules @param {string} parent @param {string[]} found */
function collectHoverSelectors(rules, parent, found) {
  for (const rule of /** @type {Iterable<any>} */ (rules)) {
    const selector = rule.selectorText?.replaceAll("&", `:is(${parent})`) ?? parent;
    if (selector.includes(":hover") && REVEALING.some((name) => rule.style?.getPropertyValue(name))) {
      // What is hovered, where the rule styles something else: `li:hover .x`, or `.x:is(.group:hover *)`.
      for (const [, hovered] of selector.matchAll(/((?:[^,()]|\([^()]*\))+?):hover\s*[\s>+~][^,{\s]/g)) {
        found.push(hovered);
      }
    }
    if (rule.cssRules?.length) collectHoverSelectors(rule.cssRules, selector, found);
  }
  return found;
}

/** The elements whose hovering reveals something by CSS alone. @param {Document | ShadowRoot} root */
export function hoverTargets(root) {
  const selectors = [];
  for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) {
    try {
      const rules = sheet.cssRules.length;
      if (hoverRules.get(sheet)?.rules !== rules) {
        hoverRules.set(sheet, { rules, selectors: collectHoverSelectors(sheet.cssRules, "*", []) });
      }
      selectors.push(...(hoverRules.get(sheet)?.selectors ?? []));
    } catch {
      // A sheet from another origin cannot be read.
    }
  }
  return selectors.length ? [...root.querySelectorAll(`:is(${selectors.join()})`)] : [];
}
