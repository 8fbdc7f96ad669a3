// Input made by script. Such events have almost no default actions, so the common ones are done here.

import { elementAt, encloses, parentOf } from "./gestures.js";
import { focusedElement, formAround, submitterOf } from "./live.js";
import { elementsIn, isRendered } from "./query.js";

const BUTTONS = ["left", "middle", "right"];
const BUTTON_BITS = [1, 4, 2];
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex], [contenteditable]:not([contenteditable=false])";
const PRESSED_BY_KEY = "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])";
const EDITS = /** @type {Record<string, string>} */ ({ Backspace: "delete", Delete: "forwardDelete" });
const CARET_MOVES = /** @type {Record<string, [string, string]>} */ ({
  ArrowLeft: ["left", "character"], ArrowRight: ["right", "character"],
  Home: ["backward", "lineboundary"], End: ["forward", "lineboundary"],
});

const pointer = {
  /** @type {Element | null} */ over: null,
  /** @type {Element | null} */ down: null,
  /** The page cancelled `pointerdown`, which silences the mouse events until the release. */
  muted: false,
  /** @type {{source: Element, dataTransfer: DataTransfer, accepted: boolean} | null} */
  drag: null,
  touch: { x: 0, y: 0 },
};
let spaceAllowed = false;

/** @param {number} bits */
const modifiersOf = (bits = 0) => ({ altKey: Boolean(bits & 1), ctrlKey: Boolean(bits & 2), metaKey: Boolean(bits & 4), shiftKey: Boolean(bits & 8) });

/** False if the page cancelled it. @param {any} target @param {any} Kind @param {string} type @param {object} init */
function dispatch(target, Kind, type, init = {}) {
  return target.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, composed: true, view: window, ...init }));
}

/** @param {any} node @returns {Element[]} it and the elements around it */
function lineageOf(node) {
  const found = [];
  for (; node; node = parentOf(node)) if (node instanceof Element) found.push(node);
  return found;
}

/** A window in the background moves its focus without telling the page. @template T @param {() => T} move */
export function movingFocus(move) {
  const from = focusedElement();
  const [result, to] = [move(), focusedElement()];
  if (!document.hasFocus() && from !== to) {
    for (const [target, relatedTarget, own, bubbling] of /** @type {const} */ ([[from, to, "blur", "focusout"], [to, from, "focus", "focusin"]])) {
      if (!target) continue;
      dispatch(target, FocusEvent, own, { relatedTarget, bubbles: false });
      dispatch(target, FocusEvent, bubbling, { relatedTarget });
    }
  }
  return result;
}

/** @param {Element} target @param {object} init */
function crossTo(target, init) {
  const from = pointer.over;
  if (from === target) return;
  const [left, entered] = [lineageOf(from), lineageOf(target)];
  for (const [name, Kind] of /** @type {const} */ ([["pointer", PointerEvent], ["mouse", MouseEvent]])) {
    const [out, over] = [{ ...init, relatedTarget: target }, { ...init, relatedTarget: from?.isConnected ? from : null }];
    if (from) dispatch(from, Kind, `${name}out`, out);
    for (const each of left) if (!entered.includes(each)) dispatch(each, Kind, `${name}leave`, { ...out, bubbles: false });
    dispatch(target, Kind, `${name}over`, over);
    for (const each of entered.toReversed()) if (!left.includes(each)) dispatch(each, Kind, `${name}enter`, { ...over, bubbles: false });
  }
  pointer.over = target;
}

/** @param {Element} target @param {object} init */
function pressOn(target, init) {
  if (!dispatch(target, MouseEvent, "mousedown", init)) return;
  const taker = /** @type {any} */ (lineageOf(target).find((each) => each.matches(FOCUSABLE)));
  movingFocus(() => (taker ? taker.focus({ preventScroll: true }) : /** @type {any} */ (focusedElement())?.blur()));
}

/** @param {Element} target @param {object} init @returns {boolean} the move is part of a native drag */
function dragOver(target, init) {
  const source = pointer.drag ? null : lineageOf(pointer.down).find((each) => /** @type {any} */ (each).draggable);
  const dataTransfer = pointer.drag?.dataTransfer ?? new DataTransfer();
  if (source && dispatch(source, DragEvent, "dragstart", { ...init, dataTransfer })) pointer.drag = { source, dataTransfer, accepted: false };
  if (!pointer.drag) return false;
  dispatch(pointer.drag.source, DragEvent, "drag", { ...init, dataTransfer });
  if (pointer.over !== target) {
    dispatch(target, DragEvent, "dragenter", { ...init, dataTransfer });
    if (pointer.over) dispatch(pointer.over, DragEvent, "dragleave", { ...init, dataTransfer });
  }
  pointer.over = target;
  pointer.drag.accepted = !dispatch(target, DragEvent, "dragover", { ...init, dataTransfer });
  return true;
}

/** @param {Element} target @param {{button: number, detail: number}} init */
function releaseOn(target, init) {
  const { down, drag, muted } = pointer;
  Object.assign(pointer, { down: null, drag: null, muted: false });
  if (drag) {
    if (drag.accepted) dispatch(target, DragEvent, "drop", { ...init, dataTransfer: drag.dataTransfer });
    dispatch(drag.source, DragEvent, "dragend", { ...init, dataTransfer: drag.dataTransfer });
    return;
  }
  dispatch(target, PointerEvent, "pointerup", init);
  if (!muted) dispatch(target, MouseEvent, "mouseup", init);
  const both = lineageOf(target).find((each) => encloses(each, down));
  if (!both || both.closest(":disabled:not(fieldset)")) return;
  dispatch(both, PointerEvent, init.button ? "auxclick" : "click", init);
  if (init.detail === 2 && !init.button) dispatch(both, MouseEvent, "dblclick", init);
}

/** @param {number} x @param {number} y @param {string} pointerType */
const pointerAt = (x, y, pointerType) => ({ clientX: x, clientY: y, screenX: x, screenY: y, pointerType, pointerId: 1, isPrimary: true });

/** @param {{type: string, x: number, y: number, button?: string, buttons?: number, clickCount?: number, modifiers?: number}} given */
function mouse({ type, x, y, button = "left", buttons = 0, clickCount = 0, modifiers }) {
  const target = elementAt(x, y) ?? document.documentElement;
  const init = { ...pointerAt(x, y, "mouse"), ...modifiersOf(modifiers), button: BUTTONS.indexOf(button), buttons, detail: clickCount };
  if (type === "mouseReleased") {
    releaseOn(target, init);
  } else if (type === "mousePressed") {
    const held = { ...init, buttons: BUTTON_BITS[init.button], pressure: 0.5 };
    pointer.down = target;
    pointer.muted = !dispatch(target, PointerEvent, "pointerdown", held);
    if (!pointer.muted) pressOn(target, held);
    if (button === "right") dispatch(target, PointerEvent, "contextmenu", held);
  } else if (!(buttons && dragOver(target, init))) {
    crossTo(target, init);
    dispatch(target, PointerEvent, "pointermove", init);
    if (!pointer.muted) dispatch(target, MouseEvent, "mousemove", init);
  }
}

/** @param {{type: string, touchPoints: {x: number, y: number}[]}} given */
function touch({ type, touchPoints }) {
  const starts = type === "touchStart";
  const { x, y } = (pointer.touch = touchPoints[0] ?? pointer.touch);
  const target = (starts ? elementAt(x, y) : pointer.down) ?? document.documentElement;
  const init = { ...pointerAt(x, y, "touch"), detail: 1 };
  const changedTouches = [new Touch({ ...init, identifier: 0, target })];
  const touches = starts ? changedTouches : [];
  dispatch(target, PointerEvent, starts ? "pointerdown" : "pointerup", init);
  const allowed = dispatch(target, TouchEvent, type.toLowerCase(), { changedTouches, touches, targetTouches: touches });
  if (!starts && allowed && !pointer.muted) {
    pressOn(target, init);
    dispatch(target, MouseEvent, "mouseup", init);
    dispatch(target, PointerEvent, "click", init);
  }
  Object.assign(pointer, { down: starts ? target : null, muted: starts && !allowed });
}

/** The editing commands change a field as typing does, but for `beforeinput`. @param {string} command @param {string} inputType */
function edit(command, inputType, data = "") {
  const target = focusedElement();
  if (target?.matches(":read-write") && dispatch(target, InputEvent, "beforeinput", { inputType, data: data || null })) {
    document.execCommand(command, false, data);
  }
}

/** @param {Element} from @param {boolean} backwards */
function tabFrom(from, backwards) {
  const all = /** @type {HTMLElement[]} */ (elementsIn(document.querySelector(":modal") ?? document));
  const tabbable = (/** @type {HTMLElement} */ each) =>
    each.matches(FOCUSABLE) && (each.tabIndex >= 0 || each.isContentEditable) && !each.matches(":disabled, [inert] *") && isRendered(each, false);
  const order = all.filter((each) => each === from || tabbable(each)).sort((a, b) => (a.tabIndex > 0 ? a.tabIndex : 1e9) - (b.tabIndex > 0 ? b.tabIndex : 1e9));
  const index = order.indexOf(/** @type {HTMLElement} */ (from));
  movingFocus(() => order.at(backwards ? Math.max(index, 0) - 1 : (index + 1) % order.length)?.focus());
}

/** @param {any} target */
function enterOn(target) {
  const form = target.localName === "input" ? formAround(target) : null;
  if (target.matches(`a[href], ${PRESSED_BY_KEY}`)) target.click();
  else if (submitterOf(form)) submitterOf(form).click();
  else if (form?.querySelectorAll("input:read-write").length === 1) HTMLFormElement.prototype.requestSubmit.call(form);
  else if (target.localName === "textarea") edit("insertLineBreak", "insertLineBreak");
  else if (target.isContentEditable) edit("insertParagraph", "insertParagraph");
}

function dismiss() {
  const popover = /** @type {any} */ ([...document.querySelectorAll(":popover-open:not([popover=manual])")].at(-1));
  if (popover) popover.hidePopover();
  else /** @type {any} */ ([...document.querySelectorAll("dialog:modal:not([closedby=none])")].at(-1))?.requestClose();
}

/** @param {{type: string, key: string, code: string, windowsVirtualKeyCode: number, text: string, modifiers?: number}} given */
function keyboard({ type, key, code, windowsVirtualKeyCode: keyCode, text, modifiers }) {
  const target = /** @type {any} */ (focusedElement() ?? document.body);
  const init = { key, code, keyCode, which: keyCode, ...modifiersOf(modifiers) };
  const allowed = dispatch(target, KeyboardEvent, type === "keyUp" ? "keyup" : "keydown", init);
  if (type === "keyUp") {
    if (key === " " && allowed && spaceAllowed && target.matches(`${PRESSED_BY_KEY}, [type=checkbox], [type=radio]`)) target.click();
    return;
  }
  spaceAllowed = allowed;
  const charCode = text.charCodeAt(0);
  if (!allowed || (text && !dispatch(target, KeyboardEvent, "keypress", { ...init, charCode, keyCode: charCode, which: charCode }))) return;
  if (text === "\r") enterOn(target);
  else if (text) edit("insertText", "insertText", text);
  else if (key === "Tab") tabFrom(target, init.shiftKey);
  else if (key === "Escape") dismiss();
  else if (EDITS[key]) edit(EDITS[key], key === "Delete" ? "deleteContentForward" : "deleteContentBackward");
  else if (CARET_MOVES[key] && target.matches(":read-write")) getSelection()?.modify(init.shiftKey ? "extend" : "move", ...CARET_MOVES[key]);
  else if (key === "a" && (init.ctrlKey || init.metaKey)) document.execCommand("selectAll");
}

export const inputCommands = {
  "Input.dispatchMouseEvent": mouse,
  "Input.dispatchTouchEvent": touch,
  "Input.dispatchKeyEvent": keyboard,
  "Input.insertText": (/** @type {{text: string}} */ { text }) => edit("insertText", "insertText", text),
};
