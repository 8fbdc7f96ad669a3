// Frames of the page's own origin. Each gets a copy of the SDK, which shares the top document's socket.

import { holdUntil } from "./activity.js";
import { listen } from "./builtins.js";
import { attach, elementAt } from "./gestures.js";
import { focusedElement } from "./live.js";
import { elementsIn, isRendered } from "./query.js";
import { inputCommands } from "./synthetic.js";
import { announce, commands, emit, frameId, wire } from "./wire.js";

/** @param {any} element @returns {[string, import("./wire.js").Member] | undefined} */
const memberIn = (element) => [...wire.frames].find(([, each]) => each.view === element?.contentWindow);

/** Whether a frame is shown there that we are not inside. @param {Document | Element} root */
export const hasClosedFrames = (root) =>
  [...(root instanceof Element ? [root] : []), ...elementsIn(root)].some(
    (each) => /^(i?frame|object|embed)$/.test(each.localName) && !memberIn(each) && isRendered(each, true),
  );

/** Where a frame's viewport begins in its parent's. @param {any} holder */
function cornerOf(holder) {
  const [box, style] = [holder.getBoundingClientRect(), holder.ownerDocument.defaultView.getComputedStyle(holder)];
  return [box.x + holder.clientLeft + parseFloat(style.paddingLeft), box.y + holder.clientTop + parseFloat(style.paddingTop)];
}

/** @type {Element | null} */
let touched = null;

/** Input goes to the frame that is under the pointer, or that has the focus. @param {string} name @param {any} given */
function routeInput(name, given) {
  const point = given.touchPoints?.[0] ?? given;
  const holder = (touched = "x" in point ? elementAt(point.x, point.y) : given.touchPoints ? touched : focusedElement());
  const member = memberIn(holder)?.[1];
  if (!member) return /** @type {any} */ (inputCommands)[name](given);
  const [left, top] = cornerOf(holder);
  if ("x" in point) Object.assign(point, { x: point.x - left, y: point.y - top });
  return member.commands[name](given);
}

/** @param {any} holder @param {string} src */
function enterFrame(holder, src) {
  const inside = holder.localName === "iframe" && holder.contentDocument;
  if (!inside?.head || inside.defaultView.__reticle || !(holder.sandbox.contains("allow-scripts") || !holder.hasAttribute("sandbox"))) return;
  const script = inside.createElement("script");
  try {
    inside.head.append(Object.assign(script, { src, crossOrigin: "" }));
    holdUntil(script, ["load", "error"], 2000);
  } catch {
    // It requires Trusted Types, and stays a blind spot.
  }
}

/** @param {number} id of a frame, which stands for its element too @returns {any} */
const holderOf = (id) => wire.frames.get(String(id))?.view.frameElement;

/** @param {string} src the SDK's address @param {boolean} late this document ran before we came */
export function joinFrames(src, late) {
  for (const name of Object.keys(inputCommands)) commands[name] = (given) => routeInput(name, given);
  listen(document, "load", ({ target }) => enterFrame(target, src));
  for (const each of document.querySelectorAll("iframe")) enterFrame(each, src);
  Object.assign(commands, {
    "DOM.getFrameOwner": (/** @type {any} */ given) => ({ backendNodeId: Number(given.frameId) }),
    "DOM.resolveNode": (/** @type {any} */ given) => ({ object: { objectId: given.backendNodeId } }),
    "DOM.scrollIntoViewIfNeeded": (/** @type {any} */ given) => holderOf(given.backendNodeId).scrollIntoView({ block: "nearest", behavior: "instant" }),
    "DOM.getBoxModel"(/** @type {any} */ given) {
      const content = [0, 0];
      for (let holder = holderOf(given.backendNodeId); holder; holder = holder.ownerDocument.defaultView.frameElement) {
        cornerOf(holder).forEach((part, axis) => (content[axis] += part));
      }
      return { model: { content } };
    },
    /** It is asked for the ref of a frame's element, or to answer a file chooser, whose id is 0. */
    "Runtime.callFunctionOn"(/** @type {any} */ { objectId, arguments: [file] }) {
      const holder = holderOf(objectId);
      return { result: { value: objectId ? holder.ownerDocument.defaultView.__reticle.refOf(holder) : attach(wire.chooser, file.value) } };
    },
  });
  if (window === top) return;
  const member = { view: window, commands, parent: memberIn({ contentWindow: parent })?.[0] ?? "page" };
  wire.frames.set(frameId, member);
  announce(member, frameId);
  if (late) emit("Reticle.missed", {});
  listen(window, "pagehide", ({ persisted }) => {
    if (persisted) return;
    wire.frames.delete(frameId);
    emit("Runtime.executionContextDestroyed", { executionContextUniqueId: `frame ${frameId}` });
    emit("Page.frameDetached", { frameId });
  });
}
