// The probe's entry point: `__reticle`, which Python calls.

import { activity, quiet, watchActivity } from "./activity.js";
import { listen, real } from "./builtins.js";
import { beginStep, installClock } from "./clock.js";
import { aim, attach, focusField, hideStrayReleases, pick } from "./gestures.js";
import { watchListeners } from "./listeners.js";
import { elementOf, refOf } from "./refs.js";
import { beginSettling, settle } from "./settle.js";
import { sockets, watchSockets } from "./sockets.js";
import { hide } from "./tree.js";

/**
 * `reticle.browser.probe.Moment`: the page time and the rules of one step.
 * @typedef {{now: number, followMs: number, seed: number, writable: string | null, habits: string[],
 *   painted: boolean}} Moment
 * @typedef {Record<string, Record<"localStorage" | "sessionStorage", Record<string, string>>>} WebStorage
 */

let [started, retired] = [false, false];
const STORES = /** @type {const} */ (["localStorage", "sessionStorage"]);

/** @param {Moment} moment */
function begin(moment) {
  beginStep(moment);
  beginSettling();
  sockets.writable = moment.writable;
  activity.habits = moment.habits;
}

const unpainted = new CSSStyleSheet();

/** A transparent page is laid out and hit as usual, and costs nothing to draw. */
function skipPainting() {
  unpainted.replaceSync(":root { opacity: 0 !important; caret-color: transparent; }");
  document.adoptedStyleSheets = [unpainted];
  // Its real window is tiny, and the browser emulates only the inside.
  for (const side of ["Width", "Height"]) {
    const inner = Object.getOwnPropertyDescriptor(window, `inner${side}`)?.get;
    Object.defineProperty(window, `outer${side}`, { get: inner });
  }
}

export const probe = {
  /** Runs before the app in every new document. @param {Moment} moment @param {WebStorage} stored */
  start(moment, stored, keepTime = installClock) {
    begin(moment);
    if (started) return;
    started = true;
    watchActivity();
    watchListeners();
    watchSockets();
    keepTime();
    hideStrayReleases();
    if (!moment.painted) skipPainting();
    for (const type of ["beforeunload", "pagehide", "visibilitychange"]) {
      listen(window, type, (event) => retired && event.stopImmediatePropagation());
    }
    for (const name of ["indexedDB", "caches"]) {
      const original = Object.getOwnPropertyDescriptor(window, name);
      const get = () => ((activity.databases = true), original?.get?.call(window));
      if (original) Object.defineProperty(window, name, { ...original, get });
    }
    for (const store of location.origin in stored ? STORES : []) {
      for (const [key, value] of Object.entries(stored[location.origin][store])) {
        if (window[store].getItem(key) === null) window[store].setItem(key, value);
      }
    }
  },

  /** Leave nothing behind for the next load. False if this document has no access to storage. */
  retire() {
    retired = true;
    window.name = "";
    try {
      for (const store of STORES) window[store].clear();
      // Loading the current URL again would be a reload, or only a scroll to its fragment.
      if (window === top) History.prototype.replaceState.call(history, null, "", "/reticle-left");
      return true;
    } catch {
      return false;
    }
  },

  inlineScripts: () =>
    [...document.scripts].map((script) => (script.type.includes("json") ? "" : script.text)).join("\n") +
    [...document.querySelectorAll("[onclick], [oninput], [onchange], [onsubmit], [onkeydown]")]
      .flatMap((element) => [...element.attributes].map((each) => (each.name.startsWith("on") ? each.value : "")))
      .join("\n"),
  storage: () => Object.fromEntries(STORES.map((store) => [store, { ...window[store] }])),
  begin,
  settle,
  /** Draw the page after all, for a picture or a window. */
  paint: () => void (unpainted.disabled = true),
  hide,
  elementOf,
  refOf,
  attach,
  /** @param {number} ref @param {boolean} text */
  aim: (ref, text) => aim(elementOf(ref), text),
  /** Once the page has drawn what is due. @param {number} ref */
  async pressable(ref) {
    await quiet(real.elapsed() + 200);
    const element = elementOf(ref);
    return Boolean(element?.isConnected && !element.matches(":disabled, [aria-disabled=true]"));
  },
  /** @param {number} ref @param {boolean} replace */
  focus: (ref, replace) => focusField(elementOf(ref), replace),
  /** @param {number} ref @param {string} value */
  pick: (ref, value) => pick(elementOf(ref), value),
  /** @param {number} ref @param {Parameters<typeof attach>[1]} file */
  upload: (ref, file) => attach(elementOf(ref), file),
};

Object.defineProperty(window, "__reticle", { value: probe });
