// A page's requests, as far as a script in it can see them. The app gets the same objects and errors as without us.

import { listen, real, wrap } from "./builtins.js";
import { commands, emit, frameId, isHeard, wire } from "./wire.js";

const MOST_BODY_BYTES = 8 << 20;
/** Reading a copy of any other body could keep a stream open that the app has cancelled. */
const FINITE_TYPES = /^(application\/([\w.-]+\+)?(json|xml)|text\/(html|xml|x-component))\s*(;|$)/i;
const ASSET_TYPES = /** @type {Record<string, string>} */ ({ script: "Script", img: "Image", link: "Stylesheet" });
const rawFetch = fetch.bind(window);

let requestCount = 0;
/** Sent bodies that the daemon is about to ask for, by their request. @type {Map<string, unknown>} */
const unasked = new Map();
/** @type {{id: string, url: string}[]} */
const openBeacons = [];

/** @param {string} key @param {unknown} body */
function keepBody(key, body) {
  if (wire.capture && isHeard()) unasked.set(key, body);
  for (const oldest of unasked.keys().take(Math.max(0, unasked.size - 200))) unasked.delete(oldest);
}

/** @param {string} key */
async function handOver(key) {
  const body = unasked.get(key);
  if (!unasked.delete(key)) throw new Error("the body was not kept");
  return body;
}

/** @param {any} body @returns {[text: string | Promise<string>, type: string]} */
function sentAs(body) {
  if (body instanceof FormData || body instanceof URLSearchParams) {
    const fields = [...body].map(([name, value]) => [name, typeof value === "string" ? value : value.name]);
    return [String(new URLSearchParams(fields)), "application/x-www-form-urlencoded"];
  }
  if (body instanceof Request) return [body.clone().text(), ""];
  if (typeof body === "string") return [body, ""];
  const bytes = body instanceof Blob ? body.size : body?.byteLength;
  return [bytes <= MOST_BODY_BYTES ? new Blob([body]).text() : "", body?.type ?? ""];
}

/**
 * @param {string} type as the DevTools protocol names it
 * @param {string} method @param {unknown} address @param {unknown} body @param {Record<string, string>} headers
 */
export function requestBegan(type, method, address, body = null, headers = {}, requestId = `frame ${frameId} ${++requestCount}`) {
  const url = URL.parse(String(address), document.baseURI)?.href.split("#")[0] ?? "";
  const [text, kind] = wire.capture && isHeard() ? sentAs(body) : ["", ""];
  const later = typeof text !== "string";
  if (later) keepBody(requestId, text.catch(() => ""));
  const postDataEntries = later ? [] : [{ bytes: new TextEncoder().encode(text).toBase64() }];
  // Other headers may hold credentials, and nothing reads them.
  const told = Object.entries({ "content-type": kind, ...headers }).filter(([name]) => /^content-type$|prefetch|purpose$/i.test(name));
  const request = { method: method.toUpperCase(), url, headers: Object.fromEntries(told), hasPostData: later, postDataEntries };
  emit("Network.requestWillBeSent", { requestId, type, request, frameId, loaderId: "" });
  return requestId;
}

/** @param {string} requestId @param {number} status @param {string | null} type */
function requestAnswered(requestId, status, type) {
  emit("Network.responseReceived", { requestId, response: { status, mimeType: type?.split(";")[0] ?? "" } });
}

/** The body goes along, because the page may leave before it could be asked. @param {string} requestId @param {string} [body] */
function requestEnded(requestId, body) {
  emit("Network.loadingFinished", { requestId, body: wire.capture ? body : undefined });
}

/** @param {string} requestId @param {boolean} canceled */
export const requestFailed = (requestId, canceled) => emit("Network.loadingFailed", { requestId, canceled, errorText: "net::ERR_FAILED" });

/** @param {Response} response @returns {Promise<string | undefined>} */
async function copyOf(response) {
  if (!response.body) return response.type.startsWith("opaque") ? undefined : "";
  const length = response.headers.get("content-length");
  const finite = length ? Number(length) <= MOST_BODY_BYTES : FINITE_TYPES.test(response.headers.get("content-type") ?? "");
  if (!finite || !isHeard()) return undefined;
  let text = "";
  for await (const part of /** @type {any} */ (response.clone().body).pipeThrough(new TextDecoderStream())) {
    if ((text += part).length > MOST_BODY_BYTES) return undefined;
  }
  return text;
}

/** @param {any} given @param {any} init */
function fetchBegan(given, init) {
  const request = given instanceof Request ? given : null;
  try {
    const headers = Object.fromEntries(new Headers(init?.headers ?? request?.headers));
    const method = String(init?.method ?? request?.method ?? "GET");
    return requestBegan("Fetch", method, request?.url ?? given, init?.body ?? (/^(GET|HEAD)$/.test(method) ? null : request), headers);
  } catch {
    return ""; // `fetch` rejects the same arguments.
  }
}

function overhearFetch() {
  wrap(window, "fetch", (call, _, [given, init]) => {
    const id = fetchBegan(given, init);
    const failed = (/** @type {any} */ error) => requestFailed(id, (init?.signal ?? given?.signal)?.aborted ?? error?.name === "AbortError");
    return real.then.call(
      call(),
      (response) => {
        requestAnswered(id, response.status, response.headers.get("content-type"));
        copyOf(response).then((body) => requestEnded(id, body), failed);
        return response;
      },
      (error) => {
        failed(error);
        throw error;
      },
    );
  });
}

function overhearXhr() {
  /** @type {WeakMap<object, {method: string, url: unknown, headers: Record<string, string>, id: string}>} */
  const opened = new WeakMap();
  /** @param {Event} event */
  const ended = ({ type, target }) => {
    const [xhr, known] = [/** @type {XMLHttpRequest} */ (target), opened.get(/** @type {any} */ (target))];
    if (!known?.id || xhr.readyState !== 4 || (type === "readystatechange" && !xhr.status)) return;
    if (xhr.status) {
      requestAnswered(known.id, xhr.status, xhr.getResponseHeader("content-type"));
      const json = xhr.responseType === "json" ? real.stringify(xhr.response) : undefined;
      requestEnded(known.id, typeof xhr.response === "string" && !json ? xhr.response : json);
    } else {
      requestFailed(known.id, type !== "error");
    }
    known.id = "";
  };
  wrap(XMLHttpRequest.prototype, "open", (call, xhr, [method, url]) => {
    const earlier = opened.get(xhr)?.id;
    if (earlier) requestFailed(earlier, true);
    opened.set(xhr, { method: String(method), url, headers: {}, id: "" });
    for (const type of ["readystatechange", "error", "abort", "timeout"]) listen(xhr, type, ended);
    return call();
  });
  wrap(XMLHttpRequest.prototype, "setRequestHeader", (call, xhr, [name, value]) => {
    call();
    Object.assign(opened.get(xhr)?.headers ?? {}, { [String(name).toLowerCase()]: String(value) });
  });
  wrap(XMLHttpRequest.prototype, "send", (call, xhr, [body]) => {
    const known = opened.get(xhr);
    if (!known || known.id || xhr.readyState !== 1) return call();
    known.id = requestBegan("XHR", known.method, known.url, body, known.headers);
    try {
      return call();
    } catch (error) {
      requestFailed(known.id, false); // A synchronous request fires no event.
      throw error;
    }
  });
}

/** Beacons and assets show only in the browser's timings, once they have ended. @param {any} entry */
function timed({ name, initiatorType, responseStatus }) {
  if (["fetch", "xmlhttprequest"].includes(initiatorType) || name.endsWith("/reticle/sdk.js")) return;
  const index = openBeacons.findIndex((each) => each.url === name);
  const id = index < 0 ? requestBegan(ASSET_TYPES[initiatorType] ?? "Other", "GET", name) : openBeacons.splice(index, 1)[0].id;
  requestAnswered(id, responseStatus ?? 0, "");
  requestEnded(id);
}

export function overhearRequests() {
  if (window === top) wire.missed ||= performance.getEntriesByType("resource").some((each) => /fetch|xmlhttp/.test(/** @type {any} */ (each).initiatorType));
  overhearFetch();
  overhearXhr();
  wrap(Navigator.prototype, "sendBeacon", (call, _, [url, body]) => {
    const queued = call();
    if (queued) openBeacons.push({ id: requestBegan("Ping", "POST", url, body), url: new URL(url, document.baseURI).href });
    return queued;
  });
  wrap(window, "EventSource", (call) => {
    const source = call();
    const id = requestBegan("EventSource", "GET", source.url);
    listen(source, "open", () => requestAnswered(id, 200, "text/event-stream"));
    listen(source, "error", () => requestFailed(id, source.readyState !== EventSource.CLOSED));
    return source;
  });
  new PerformanceObserver((list) => list.getEntries().forEach(timed)).observe({ type: "resource", buffered: true });
  Object.assign(commands, {
    "Network.getRequestPostData": async (/** @type {any} */ { requestId }) => ({ postData: await handOver(requestId) }),
    "Network.getResponseBody": () => Promise.reject(new Error("the body was not kept")),
    async "Reticle.load"(/** @type {any} */ { url }) {
      const response = await rawFetch(url, { cache: "no-store" });
      return { text: response.ok ? await response.text() : null };
    },
  });
}
