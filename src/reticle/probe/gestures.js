// The in-page half of a gesture: finding a point that really hits an element, and what input events cannot do.

import { activity, shadowRoots } from "./activity.js";
import { listen, real } from "./builtins.js";
import { heard } from "./listeners.js";
import { givenName, roleOf, squeeze } from "./names.js";

/** @param {any} node */
export const parentOf = (node) => node.assignedSlot ?? node.parentNode ?? node.host;

/** @param {Node} outer @param {Node | null} inner */
export function encloses(outer, inner) {
  let node = inner;
  while (node && node !== outer) node = parentOf(node);
  return Boolean(node);
}

/** @param {number} x @param {number} y the innermost element there, through shadow roots */
export function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  while (hit) {
    const inner = (hit.shadowRoot ?? shadowRoots.get(hit))?.elementFromPoint(x, y);
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

/** A modal dialog, or a fixed element that fills the viewport. */
export function findOverlay() {
  const modal = [...document.querySelectorAll(":modal")].at(-1);
  if (modal) return modal;
  for (let node = elementAt(3, innerHeight / 2); node; node = node.parentElement) {
    const { width, height } = node.getBoundingClientRect();
    const fills = width >= innerWidth * 0.95 && height >= innerHeight * 0.95;
    if (fills && real.styleOf(node).position === "fixed") return node;
  }
  return null;
}

/** @param {Element} element @param {Element} overlay */
export function coveredByOverlay(element, overlay) {
  if (encloses(overlay, element)) return false;
  if (overlay.matches(":modal") || element.closest('[aria-hidden="true"]')) return true;
  const { x, y, width, height } = element.getBoundingClientRect();
  const hit = elementAt(x + width / 2, y + height / 2);
  if (!hit) return !element.closest('dialog, [role$="dialog"], [role="listbox"], [role="menu"]');
  if (encloses(overlay, hit)) return true;
  if (encloses(element, hit)) return false;
  // The dialog itself may lie in between.
  const layers = document.elementsFromPoint(x + width / 2, y + height / 2);
  return layers.includes(overlay) && !layers.slice(0, layers.indexOf(overlay)).some((each) => encloses(each, element));
}

/** The widget that draws a native input which it keeps invisible, alone or in a wrapper. @param {any} element */
function widgetOver(element) {
  if (!element.matches("input:is([type=range], [type=checkbox], [type=radio])")) return [];
  const hidden = [element, element.parentElement].findLast((each) => {
    const style = each?.children.length <= 1 && real.styleOf(each);
    return style && (style.opacity === "0" || style.clip !== "auto" || style.clipPath !== "none");
  });
  return [hidden && parentOf(hidden)].filter((each) => each instanceof Element);
}

/** Too small to hit, or parked where no scrolling leads. @param {any} element */
export function outOfReach(element) {
  if (element.labels?.length || widgetOver(element).length) return false;
  if (element.ariaHidden === "true" && element.tabIndex < 0) return true;
  const { right, bottom, width, height } = element.getBoundingClientRect();
  if (width < 2 || height < 2) return !element.firstElementChild || element.localName !== "a";
  if (right + scrollX > 0 && bottom + scrollY > 0) return false;
  let scrolled = element;
  while (scrolled && !scrolled.scrollTop && !scrolled.scrollLeft) scrolled = parentOf(scrolled);
  return right + scrollX <= -500 || !scrolled;
}

/** @param {Element} element */
function describe(element) {
  const name = givenName(element) || squeeze(/** @type {HTMLElement} */ (element).innerText).slice(0, 60);
  return `${roleOf(element) || element.localName}${name ? ` "${name}"` : ""}`;
}

const POINTS = [[0.5, 0.5], [0.15, 0.5], [0.85, 0.5], [0.5, 0.15], [0.5, 0.85]];

/** @param {any} element @param {boolean} text aim at its own text, not at what else it contains */
export function pointOn(element, text) {
  /** @type {Element | null} */
  let cover = null;
  let rects = [...element.getClientRects()];
  const words = text && [...element.childNodes].find((child) => child instanceof Text && child.data.trim());
  if (words) {
    const range = new Range();
    range.selectNode(words);
    rects = [...range.getClientRects(), ...rects];
  }
  for (const rect of rects) {
    const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const [width, height] = [Math.min(rect.right, innerWidth) - left, Math.min(rect.bottom, innerHeight) - top];
    if (width < 1 || height < 1) continue;
    for (const [across, down] of POINTS) {
      const [x, y] = [left + width * across, top + height * down];
      const hit = elementAt(x, y);
      const label = hit?.closest("label");
      if (encloses(element, hit) || (label && label.control === element)) return { x, y };
      // Text and icons often let the pointer through to the element that handles it.
      if (hit && !roleOf(element) && encloses(hit, element) && hit !== document.documentElement) return { x, y };
      cover ??= hit;
    }
  }
  return { cover };
}

/**
 * Scroll an element into view and find a point on it, or on its label.
 * @param {any} element
 * @param {boolean} text
 * @returns {{x: number, y: number} | {problem: string}}
 */
export function aim(element, text) {
  if (!element) return { problem: "it is gone" };
  if (element.matches(":disabled")) return { problem: "it is disabled" };
  let cover = null;
  for (const target of [element, ...(element.labels ?? []), ...widgetOver(element)]) {
    for (const block of [null, "center", "end", "start"]) {
      if (block) {
        target.scrollIntoView({ block, inline: "center", behavior: "instant" });
        activity.needsFrame ||= heard.has("scroll") || activity.observes;
      }
      const found = pointOn(target, text);
      if (found.x !== undefined) return found;
      cover ??= found.cover;
    }
  }
  return { problem: cover ? `${describe(cover)} covers it` : "it is out of view" };
}

/** @param {any} element focus a field, with its text selected if it is to be replaced @param {boolean} replace */
export function focusField(element, replace) {
  element.focus({ preventScroll: true });
  if (!replace) return;
  if (element.select) element.select();
  else getSelection()?.selectAllChildren(element);
}

/** @param {Element} element */
function announceChange(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

const setInputValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")?.set;

/**
 * Set what the browser's own picker would: a select, a date, a colour, a slider. False if there is no such option.
 * @param {any} element
 * @param {string} value
 */
export function pick(element, value) {
  element.focus({ preventScroll: true });
  if (element.localName === "select") {
    const options = [...element.options].filter((each) => !each.disabled);
    const option = options.find((each) => each.label === value) ?? options.find((each) => each.value === value);
    if (!option) return false;
    element.selectedIndex = option.index;
  } else {
    setInputValue?.call(element, value); // Not the element's own setter, which React watches.
  }
  announceChange(element);
  return true;
}

/** @param {HTMLInputElement} element @param {{name: string, type: string, base64: string}} file */
export function attach(element, { name, type, base64 }) {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.fromBase64(base64)], name, { type }));
  element.files = transfer.files;
  announceChange(element);
}

/** Pointer moves wait for the next frame unless a release follows. The app must not see that release. */
export function hideStrayReleases() {
  for (const [down, up] of [["pointerdown", "pointerup"], ["mousedown", "mouseup"]]) {
    let pressed = false;
    listen(window, down, (event) => (pressed ||= event.isTrusted));
    listen(window, up, (event) => {
      if (!event.isTrusted) return;
      if (!pressed) event.stopImmediatePropagation();
      pressed = false;
    });
  }
}
