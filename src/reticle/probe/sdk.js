// The probe's entry point in a tab that we did not launch. The daemon serves it, and it connects back.

import { activity, shadowRoots, watchActivity } from "./activity.js";
import { appCalls, offerAppCalls } from "./app.js";
import { listen, real } from "./builtins.js";
import { hasClosedFrames, joinFrames } from "./inner.js";
import { watchListeners } from "./listeners.js";
import { watchLive } from "./live.js";
import { probe } from "./main.js";
import { overhearPage } from "./overhear.js";
import { readText } from "./outline.js";
import { elementsIn, isRendered, rootsOf } from "./query.js";
import { watchSockets } from "./sockets.js";
import { movingFocus } from "./synthetic.js";
import { overhearRequests } from "./traffic.js";
import { commands, complain, dial, emit, frameId, hangUp, isWired, wire } from "./wire.js";

const ownScript = /** @type {HTMLScriptElement} */ (document.currentScript);
const LOCAL_HOST = /^((.*\.)?localhost|127(\.\d+){3}|\[::1\])$/;
const [TAB_KEY, TICKET_KEY, TOKEN_KEY] = ["reticle:tab", "reticle:ticket", "reticle:token"];
const startedLate = document.readyState !== "loading";
const [rawPrint, rawSetItem, rawRemoveItem] = [print, Storage.prototype.setItem, Storage.prototype.removeItem];

/** @type {string[]} */
const secretKeys = [];
const toldOptions = () => ({ bodies: wire.capture, secrets: secretKeys });

/** Storage may be forbidden or full. @template T @param {() => T} use */
function stored(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** It is in the storage only between two documents, so that the app does not find it and a copy of the tab lacks it. */
function collect(/** @type {string} */ key) {
  const value = stored(() => sessionStorage.getItem(key));
  stored(() => rawRemoveItem.call(sessionStorage, key));
  return value;
}

/** @param {{expression: string}} params nothing is evaluated: it can only name one of the probe's functions */
async function callProbe({ expression }) {
  const [, name, given] = /^__reticle\.(\w+)\((.*)\)$/s.exec(expression) ?? [];
  const call = () => /** @type {any} */ (probe)[name](...JSON.parse(`[${given}]`));
  const value = await (["focus", "takeFocus", "blur", "pick"].includes(name) ? movingFocus(call) : call());
  return { result: { value } };
}

/** It may have attached a closed shadow root before we were there to note it. @param {Element} element */
const isSealed = (element) =>
  customElements.get(element.localName) && !element.shadowRoot && !shadowRoots.has(element) && isRendered(element, true);

/** @type {typeof readText} */
function textInSight(scope, self) {
  const roots = rootsOf(scope);
  const sealed = startedLate && roots.some((root) => [root, ...elementsIn(root)].some(isSealed));
  const unseen = roots.some(hasClosedFrames) ? "iframe" : sealed ? "closed-shadow-root" : "";
  return Object.assign(readText(scope, self), { unseen });
}

/** `reticle open` puts a code in the address, which is good for one pairing. */
function takePairingCode() {
  const [, before, code, after] = /^([^#]*?)[?&]reticle_pair=([\w-]+)(.*)$/.exec(location.href) ?? [];
  if (code) history.replaceState(history.state, "", before + after);
  return code;
}

/** @param {{token?: string, ticket?: string, code?: string, captureNetworkBodies?: unknown, allowNonLocalhost?: unknown,
 *   redact?: {keys?: string[]}}} options */
function connect({ token, ticket, code, captureNetworkBodies = wire.capture, allowNonLocalhost, redact } = {}) {
  wire.capture = String(captureNetworkBodies) !== "false";
  secretKeys.push(...(redact?.keys ?? []).map(String));
  if (wire.socket) {
    emit("Reticle.options", toldOptions());
    return;
  }
  if (!ticket && !LOCAL_HOST.test(location.hostname) && location.protocol !== "file:" && String(allowNonLocalhost) !== "true") {
    complain(`not connected: ${location.hostname} is not local, and allowNonLocalhost is not set`);
    return;
  }
  wire.agent.confined = Boolean(ticket);
  const tab = collect(TAB_KEY) ?? crypto.getRandomValues(new Uint8Array(16)).toHex();
  const greeting = () => {
    const { responseStatus = 0, redirectCount = 0 } = /** @type {any} */ (performance.getEntriesByType("navigation")[0] ?? {});
    const page = { url: location.href, status: responseStatus, redirected: redirectCount > 0, loaded: document.readyState === "complete" };
    return { version: "%VERSION%", tab, token, ticket, code, ...toldOptions(), ...page };
  };
  commands["Reticle.paired"] = (given) => {
    [token, code] = [given.token, undefined];
    stored(() => rawSetItem.call(localStorage, TOKEN_KEY, given.token));
  };
  const url = ownScript.src.replace(/^http(.*)\/sdk\.js.*/, "ws$1");
  dial(url, greeting);
  listen(window, "pagehide", () => {
    if (!wire.socket) return;
    hangUp();
    stored(() => rawSetItem.call(sessionStorage, TAB_KEY, tab));
    if (ticket) stored(() => rawSetItem.call(sessionStorage, TICKET_KEY, ticket));
  });
  listen(window, "pageshow", ({ persisted }) => persisted && collect(TAB_KEY) && (collect(TICKET_KEY), dial(url, greeting)));
}

function startSdk() {
  activity.drains = false;
  watchActivity();
  window.print = rawPrint;
  watchListeners();
  watchSockets();
  watchLive();
  overhearRequests();
  overhearPage();
  listen(document, "readystatechange", () => {
    if (document.readyState === "complete") real.setTimeout(() => emit("Page.frameStoppedLoading", { frameId }));
  });
  Object.assign(commands, {
    "Runtime.evaluate": callProbe,
    "Reticle.outlook": () => ({
      frames: hasClosedFrames(document) || [...wire.frames.values()].some((each) => /** @type {any} */ (each.commands["Reticle.hasClosedFrames"](0))),
      workers: wire.workers,
      hidden: document.hidden,
      focused: document.hasFocus(),
    }),
    "Reticle.hasClosedFrames": () => hasClosedFrames(document),
    "Reticle.go": (/** @type {{url: string | null}} */ { url }) => void real.setTimeout(() => (url ? location.assign(url) : location.reload())),
  });
  joinFrames(ownScript.src, startedLate);
  Object.assign(probe, { text: textInSight, wire });
  if (window !== top) return;
  appCalls.connect = connect;
  const code = takePairingCode();
  const options = { token: stored(() => localStorage.getItem(TOKEN_KEY)) ?? undefined, code, ...ownScript.dataset };
  if (options.token || code || "ticket" in options) connect(options);
}

ownScript.remove();
if (isWired) startSdk();
else offerAppCalls();
