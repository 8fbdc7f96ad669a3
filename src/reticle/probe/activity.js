// What the page is still doing, apart from timers and requests.

import { listen, real, wrap } from "./builtins.js";

export const activity = {
  /** Grows whenever the app queues a task. */
  tasks: 0,
  /** Grows whenever the DOM changes. */
  mutations: 0,
  /** Something waits for a rendered frame: a scroll event, the end of an animation. */
  needsFrame: false,
  /** The app has resize or intersection observers, which run only in rendered frames. */
  observes: false,
  /** The app has touched IndexedDB or the cache storage. */
  databases: false,
  /** Grows with each IndexedDB transaction that may write. */
  transactions: 0,
  /** Bodies are read to their end, which keeps open a stream that the app cancels. */
  drains: true,
  /** How much longer to wait for an answer, while there is reason to expect one. */
  spareMs: 0,
  /** URLs that the app has asked for since the last look. @type {string[]} */
  requested: [],
  /** What is known of how the app's messages are answered, from all its pages. @type {string[]} */
  habits: [],
  /** Those that this page has shown since the last look. @type {string[]} */
  lessons: [],
  /** Things that happened and leave no other trace. @type {[kind: string, text: string][]} */
  notices: [],
};

/** @type {WeakMap<Element, ShadowRoot>} */
export const shadowRoots = new WeakMap();

/** @param {string} habit */
export const knows = (habit) => activity.habits.includes(habit) || activity.lessons.includes(habit);

/** @param {string} habit */
export function learn(habit) {
  if (!knows(habit)) activity.lessons.push(habit);
}

/** @type {Set<{expires: number, key: string}>} */
const holds = new Set();
let wake = () => {};

/**
 * Keep the page unsettled until the returned function is called, or `graceMs` of real time has passed.
 * @param {number} graceMs
 * @param {string} key names a wait that may never end. It is sat through only once, unless it has ended before
 */
export function hold(graceMs, key = "") {
  const ends = knows(`answered: ${key}`);
  const hopeful = ends || (key && !activity.habits.some((each) => each.startsWith("unanswered")));
  const entry = { expires: real.elapsed() + graceMs + (hopeful ? activity.spareMs : 0), key };
  if (ends || !knows(`unanswered: ${key}`)) holds.add(entry);
  return () => {
    holds.delete(entry);
    activity.tasks++;
    wake();
  };
}

const turns = new MessageChannel();
/** @type {(() => void)[]} */
const awaitingTurn = [];
turns.port1.onmessage = () => awaitingTurn.shift()?.();
/** A sandboxed frame runs no callbacks, ours included. */
export const scriptless = () => real.matchMedia("(scripting: none)").matches;

/** Let the tasks that are already queued run. @returns {Promise<void>} */
function turn() {
  return new Promise((resolve) => {
    awaitingTurn.push(resolve);
    real.post.call(turns.port2, 0);
  });
}

/** Let the browser render once. Frames out of view never do. */
export async function renderedFrame() {
  await new Promise((resolve) => {
    real.requestAnimationFrame(resolve);
    real.setTimeout(resolve, window === top ? 1000 : 50);
  });
}

/**
 * Wait until a turn of the event loop passes in which the app does nothing. False if the deadline came first.
 * @param {number} deadline
 */
export async function quiet(deadline) {
  for (let seen = -1; real.elapsed() < deadline; ) {
    for (const entry of holds) {
      if (entry.expires > real.elapsed()) continue;
      holds.delete(entry);
      if (entry.key) learn(`unanswered: ${entry.key}`);
    }
    if (holds.size) {
      await new Promise((resolve) => {
        wake = () => resolve(0);
        real.setTimeout(resolve, 25);
      });
    } else if (seen === activity.tasks) {
      return true;
    }
    seen = activity.tasks;
    await turn();
  }
  return false;
}

/** @param {unknown} message the kind of a message, without its particulars */
export function messageKind(message) {
  if (message instanceof Blob || message instanceof ArrayBuffer || ArrayBuffer.isView(message)) return "binary";
  const text = typeof message === "string" ? message : Object.keys(message ?? {}).join();
  return text.replace(/\d+/g, "").slice(0, 30);
}

/** @type {WeakMap<EventTarget, () => void>} */
const latestWaits = new WeakMap();

/**
 * Hold the page until `target` fires one of `types`.
 * @param {EventTarget} target
 * @param {string[]} types
 * @param {number} graceMs
 */
export function holdUntil(target, types, graceMs, key = "") {
  const release = hold(graceMs, key);
  latestWaits.set(target, release);
  const end = () => {
    if (key && latestWaits.get(target) === release) learn(`answered: ${key}`); // Even if it came too late.
    release();
  };
  for (const type of types) real.listen.call(target, type, end, { once: true });
}

const WORK_MS = 5000;
/** A body may be a stream that never ends. Its request holds the page for as long as it should. */
const BODY_MS = 100;

/** @param {any} owner @param {string[]} names methods that return a promise @param {number} graceMs */
function holdPromises(owner, names, graceMs) {
  for (const name of names) {
    wrap(owner, name, (call) => {
      const promise = call();
      const release = hold(graceMs);
      // The app gets a derived promise, so that a rejection that it ignores is still reported.
      return real.then.call(
        promise,
        (value) => (release(), value),
        (error) => {
          release();
          throw error;
        },
      );
    });
  }
}

/** Read a copy of the body to its end: the browser reports a fetch as finished only once it is read. */
async function drain(/** @type {Response} */ response) {
  if (!response.body || response.headers.get("content-type")?.includes("event-stream")) return;
  await response.clone().body?.pipeTo(new WritableStream());
}

function watchRequests() {
  const requested = (/** @type {any} */ url) =>
    activity.requested.push(URL.parse(url?.url ?? url, document.baseURI)?.href ?? "");
  wrap(window, "fetch", (call, _, [url]) => {
    requested(url);
    return real.then.call(call(), (response) => {
      activity.tasks++;
      if (activity.drains) drain(response).catch(() => {});
      return response;
    });
  });
  wrap(XMLHttpRequest.prototype, "open", (call, _, [, url]) => (requested(url), call()));
  holdPromises(Response.prototype, ["json", "text", "blob", "arrayBuffer", "bytes", "formData"], BODY_MS);
  wrap(ReadableStreamDefaultReader.prototype, "read", (call) => (activity.tasks++, call()));
}

function watchWork() {
  holdPromises(Blob.prototype, ["text", "arrayBuffer", "bytes"], WORK_MS);
  const subtle = ["digest", "encrypt", "decrypt", "sign", "verify", "importKey", "generateKey", "deriveKey"];
  holdPromises(window.SubtleCrypto?.prototype, subtle, WORK_MS);
  holdPromises(WebAssembly, ["compile", "instantiate", "instantiateStreaming"], WORK_MS);
  holdPromises(window.CacheStorage?.prototype, ["open", "match"], WORK_MS);
  holdPromises(window.Cache?.prototype, ["match", "put"], WORK_MS);
  holdPromises(window.Clipboard?.prototype, ["writeText", "readText"], WORK_MS);
  holdPromises(window.ServiceWorkerContainer?.prototype, ["register"], WORK_MS);
  wrap(Document.prototype, "startViewTransition", (call) => {
    const transition = call();
    transition.updateCallbackDone.finally(hold(WORK_MS)).catch(() => {});
    return transition;
  });
  /** @type {[any, string[], string[]][]} methods whose result, or else their object, fires an event when done */
  const evented = [
    [FileReader.prototype, ["readAsText", "readAsDataURL", "readAsArrayBuffer"], ["loadend"]],
    [IDBFactory.prototype, ["open", "deleteDatabase"], ["success", "error", "blocked"]],
    [IDBDatabase.prototype, ["transaction"], ["complete", "abort"]],
  ];
  for (const [owner, names, types] of evented) {
    for (const name of names) {
      wrap(owner, name, (call, self) => {
        const result = call();
        holdUntil(result ?? self, types, WORK_MS);
        return result;
      });
    }
  }
  wrap(IDBDatabase.prototype, "transaction", (call, _, [, mode]) => {
    if (mode === "readwrite") activity.transactions++;
    return call();
  });
  wrap(Worker.prototype, "postMessage", (call, worker, [message]) => {
    call();
    holdUntil(worker, ["message", "error"], 3000, `worker ${messageKind(message)}`);
  });
  for (const name of ["back", "forward", "go"]) {
    wrap(History.prototype, name, (call) => (holdUntil(window, ["popstate", "pagehide"], 500), call()));
  }
}

function watchTasks() {
  const queued = () => activity.tasks++;
  wrap(MessagePort.prototype, "postMessage", (call) => (queued(), call()));
  for (const type of ["message", "hashchange", "popstate", "toggle", "submit", "load", "error", "close"]) {
    listen(window, type, queued);
  }
  for (const name of ["ResizeObserver", "IntersectionObserver"]) {
    wrap(/** @type {any} */ (window)[name].prototype, "observe", (call) => {
      activity.observes = activity.needsFrame = true;
      return call();
    });
  }
  const options = { subtree: true, childList: true, attributes: true, characterData: true };
  const observer = new MutationObserver(() => (activity.mutations++, queued()));
  observer.observe(document, options);
  wrap(Element.prototype, "attachShadow", (call, host) => {
    const root = call();
    shadowRoots.set(host, root);
    observer.observe(root, options);
    return root;
  });
}

/** A driven page says so at once, because it may be gone before it is next asked. */
function watchDownloadLinks() {
  const announce = /** @type {any} */ (window).__reticleDownload;
  if (!announce) return;
  const routed = new WeakSet();
  wrap(NavigateEvent.prototype, "intercept", (call, event) => (routed.add(event), call()));
  listen(navigation, "navigate", (event) => {
    if (event.downloadRequest === null) return;
    const release = hold(WORK_MS);
    // The app's listeners come after ours, and may call it off.
    turn().then(() => (event.defaultPrevented || routed.has(event) || announce(""), release()));
  });
}

export function watchActivity() {
  watchDownloadLinks();
  watchRequests();
  watchWork();
  watchTasks();
  wrap(window, "print", () => void activity.notices.push(["print", ""]));
  listen(window, "invalid", ({ target }) => activity.notices.push(["invalid", target.validationMessage]));
}
