// What else a browser would tell us of a page: its console, errors, dialogs and navigations.

import { activity, hold, holdUntil } from "./activity.js";
import { listen, real, wrap } from "./builtins.js";
import { plain } from "./plain.js";
import { requestBegan, requestFailed } from "./traffic.js";
import { commands, emit, frameId, isHeard, wire } from "./wire.js";

const TURN_MS = 10_000;
const LOGGED = { depth: 3, nodes: 100 };

const { agent } = wire;
const agentsTurn = () => real.Date.now() < agent.until;

/** @param {string} [stack] */
const appFrames = (stack = "") => stack.split("\n").filter((line) => /:\d+:\d+\)?$/.test(line) && !line.includes("/reticle/sdk.js")).join("\n");

/** @param {any} value as a `Runtime.RemoteObject` */
function remoteObject(value) {
  try {
    if (value instanceof Error) return { type: "object", description: `${value.name}: ${value.message}` };
    return { type: "string", value: Object(value) === value ? real.stringify(plain(value, LOGGED).value) : String(value) };
  } catch {
    return { type: "object" };
  }
}

function overhearConsole() {
  for (const name of ["log", "debug", "info", "warn", "error", "assert"]) {
    wrap(console, name, (call, _, args) => {
      if (isHeard() && !(name === "assert" && args[0])) {
        const shown = args.slice(Number(name === "assert")).map(remoteObject);
        emit("Runtime.consoleAPICalled", { type: name === "warn" ? "warning" : name, args: shown, stack: appFrames(new Error().stack) });
      }
      return call();
    });
  }
  let count = 0;
  /** @type {WeakMap<object, string>} */
  const rejections = new WeakMap();
  /** @param {any} error @param {string} place */
  const thrown = (error, place = "") => {
    const [exception, exceptionId] = [remoteObject(error), `${frameId} ${++count}`];
    const stack = appFrames(error instanceof Error ? error.stack : place);
    emit("Runtime.exceptionThrown", { exceptionDetails: { exceptionId, text: "Uncaught", exception }, stack });
    return exceptionId;
  };
  listen(window, "error", (event) => {
    if (event instanceof ErrorEvent) thrown(event.error ?? event.message, `    at ${event.filename}:${event.lineno}:${event.colno}`);
  });
  listen(window, "unhandledrejection", (event) => rejections.set(event.promise, thrown(event.reason)));
  listen(window, "rejectionhandled", (event) => emit("Runtime.exceptionRevoked", { exceptionId: rejections.get(event.promise) ?? "" }));
}

/** @param {unknown} url */
const forbidden = (url) => agent.confined && agentsTurn() && URL.parse(String(url), document.baseURI)?.origin !== location.origin;

/** @param {any} input */
function chooseFor(input) {
  const chosen = agentsTurn() && input.type === "file" && !input.disabled;
  if (!chosen) return false;
  wire.chooser = input;
  emit("Page.fileChooserOpened", { backendNodeId: 0 });
  return true;
}

function overhearWindows() {
  for (const type of ["alert", "confirm", "prompt"]) {
    wrap(window, type, (call, _, [message = "", preset = ""]) => {
      emit("Page.javascriptDialogOpening", { type, message: String(message) });
      const accepted = agent.answer !== null;
      const given = { confirm: accepted, prompt: accepted ? agent.answer || String(preset) : null }[type];
      const answer = agentsTurn() ? given : call();
      emit("Page.javascriptDialogClosed", { result: answer !== null && answer !== false });
      return answer;
    });
  }
  wrap(window, "open", (call, _, [url = ""]) => {
    if (forbidden(url)) return null;
    emit("Page.windowOpen", { url: URL.parse(url, document.baseURI)?.href ?? "" });
    return call();
  });
  wrap(HTMLInputElement.prototype, "showPicker", (call, input) => void (chooseFor(input) || call()));
  wrap(HTMLElement.prototype, "click", (call, element) => void ((!element.isConnected && chooseFor(element)) || call()));
  listen(window, "click", (event) => {
    const [target] = event.composedPath();
    const link = target.closest?.("a[href][target=_blank]");
    if (chooseFor(target) || (link && forbidden(link.href))) event.preventDefault();
    else if (link) emit("Page.windowOpen", { url: link.href });
  });
  for (const name of ["Worker", "SharedWorker"]) wrap(window, name, (call) => ((wire.workers = true), call()));
}

function overhearNavigation() {
  /** @type {NavigateEvent | null} */
  let next = null;
  listen(navigation, "navigate", (event) => {
    if (forbidden(event.destination.url)) event.preventDefault();
    if (event.downloadRequest !== null) activity.notices.push(["download", event.downloadRequest || event.destination.url]);
    next = event;
  });
  // Only now is it certain that a document is asked for.
  listen(window, "beforeunload", () => {
    if (!next || next.defaultPrevented) return;
    requestFailed("document", true);
    requestBegan("Document", next.formData ? "POST" : "GET", next.destination.url, next.formData, {}, "document");
  });
  listen(navigation, "currententrychange", () => {
    next = null;
    emit("Page.navigatedWithinDocument", { frameId: "page", url: location.href });
  });
  // A form is sent in a later task.
  const sending = () => holdUntil(window, ["beforeunload"], 500);
  listen(window, "submit", (event) => {
    const release = hold(1000);
    real.setTimeout(() => (event.defaultPrevented || next || sending(), release()));
  });
  wrap(HTMLFormElement.prototype, "submit", (call) => (sending(), call()));
  // A bundler loads a lazy chunk by adding its tag.
  const awaitChunk = (/** @type {any} */ node) => {
    const loads = node.localName === "script" ? node.src && !node.noModule : /^(stylesheet|modulepreload)$/.test(node.rel);
    if (loads && document.readyState === "complete") holdUntil(node, ["load", "error"], 5000);
  };
  new MutationObserver((records) => records.forEach((each) => each.addedNodes.forEach(awaitChunk))).observe(document.head, { childList: true });
}

export function overhearPage() {
  overhearConsole();
  overhearWindows();
  if (window === top) overhearNavigation();
  for (const type of ["pointerdown", "keydown"]) listen(window, type, (event) => event.isTrusted && (agent.until = 0));
  commands["Reticle.beginTurn"] = ({ answer }) => {
    requestFailed("document", true); // A link to a download never brings the document that it asked for.
    Object.assign(agent, { answer, until: real.Date.now() + TURN_MS });
  };
}
