// The SDK's socket. Over it the page speaks the few parts of the DevTools protocol that a live tab uses.

import { listen, real } from "./builtins.js";

const MOST_UNSENT = 5000;
const RETRY_MS = [250, 500, 1000, 2000];
const REFUSED = 1008;
const [RawSocket, rawSend, rawWarn] = [WebSocket, WebSocket.prototype.send, console.warn];

/** @typedef {{view: Window, commands: typeof commands, parent: string}} Member */

/** What this document can be asked. @type {Record<string, (params: any) => unknown>} */
export const commands = {};

const ownWire = {
  /** The frames that run the SDK, by id. @type {Map<string, Member>} */
  frames: new Map(),
  frameCount: 0,
  /** The file input that last asked for a file. It need not be in a document. @type {any} */
  chooser: null,
  workers: false,
  /** For a while after an act, and until a person touches the page, what opens is the agent's to answer. */
  agent: {
    until: 0,
    /** The text to accept a dialog with, or null to dismiss it. @type {string | null} */
    answer: null,
    /** It may not lead the tab to another origin. */
    confined: false,
  },
  /** Bodies are sent. */
  capture: true,
  /** @type {WebSocket | null} */
  socket: null,
  /** What happened before the first connection. Null from then on. @type {string[] | null} */
  unsent: [],
  /** Something has happened that the daemon will not hear of. */
  missed: document.readyState !== "loading",
};

/** A frame shares its parent's, if that is of its origin and has one. @type {typeof ownWire} */
export const wire = /** @type {any} */ (frameElement?.ownerDocument.defaultView)?.__reticle?.wire ?? ownWire;
export const isWired = window === top || wire !== ownWire;
export const frameId = window === top ? "page" : String(++wire.frameCount);

export const isHeard = () => Boolean(wire.unsent) || wire.socket?.readyState === RawSocket.OPEN;

/** @param {string} text */
export const complain = (text) => rawWarn(`[reticle] ${text}`);

/** @param {string} method @param {object} params */
export function emit(method, params) {
  const text = real.stringify({ sessionId: "page", method, params });
  if (!wire.unsent) {
    if (isHeard()) rawSend.call(wire.socket, text);
  } else if (wire.unsent.push(text) > MOST_UNSENT) {
    [wire.unsent, wire.missed] = [null, true];
  }
}

/** @param {Member} member @param {string} id */
export function announce(member, id) {
  emit("Page.frameAttached", { frameId: id, parentFrameId: member.parent });
  emit("Runtime.executionContextCreated", { context: { uniqueId: `frame ${id}`, origin: "", auxData: { isDefault: true, frameId: id } } });
}

/** The ids of a frame's context and requests name it. @param {any} params */
function commandsFor({ uniqueContextId, requestId }) {
  const id = /^frame (\d+)/.exec(uniqueContextId ?? requestId)?.[1];
  const member = id ? wire.frames.get(id) : { commands };
  if (!member) throw new Error("the frame is gone");
  return member.commands;
}

/** @param {WebSocket} socket @param {{id: number, method: string, params: object}} command */
async function obey(socket, { id, method, params }) {
  let reply;
  try {
    reply = real.stringify({ sessionId: "page", id, result: (await commandsFor(params)[method](params)) ?? {} });
  } catch (error) {
    reply = real.stringify({ sessionId: "page", id, error: { message: String(error) } });
  }
  if (socket.readyState === RawSocket.OPEN) rawSend.call(socket, reply);
}

/** Stay connected, unless the daemon refuses us. @param {string} url @param {() => object} greeting */
export function dial(url, greeting, failures = 0) {
  const socket = (wire.socket = new RawSocket(url));
  listen(socket, "open", () => {
    const first = Boolean(wire.unsent);
    for (const text of [real.stringify({ ...greeting(), missed: wire.missed }), ...(wire.unsent ?? [])]) rawSend.call(socket, text);
    [wire.unsent, failures] = [null, 0];
    if (!first) wire.frames.forEach(announce);
  });
  listen(socket, "message", ({ data }) => obey(socket, JSON.parse(data)));
  listen(socket, "close", ({ code, reason }) => {
    if (wire.socket !== socket) return;
    [wire.unsent, wire.missed] = [null, true];
    if (code === REFUSED) {
      wire.socket = null;
      complain(`not connected: ${reason}`);
    } else {
      real.setTimeout(() => wire.socket === socket && dial(url, greeting, failures + 1), RETRY_MS[failures] ?? RETRY_MS.at(-1));
    }
  });
}

export function hangUp() {
  wire.socket?.close();
  wire.socket = null;
}
