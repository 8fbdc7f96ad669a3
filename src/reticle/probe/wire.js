// The SDK's socket. Over it the page speaks the few parts of the DevTools protocol that a live tab uses.

import { listen, real } from "./builtins.js";

const MOST_UNSENT = 5000;
const RETRY_MS = [250, 500, 1000, 2000];
const REFUSED = 1008;
const [RawSocket, rawSend, rawWarn] = [WebSocket, WebSocket.prototype.send, console.warn];

export const wire = {
  /** @type {Record<string, (params: any) => unknown>} */
  commands: {},
  /** @type {WebSocket | null} */
  socket: null,
  /** What happened before the first connection. Null from then on. @type {string[] | null} */
  unsent: [],
  /** Something has happened that the daemon will not hear of. */
  missed: document.readyState !== "loading",
};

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

/** @param {WebSocket} socket @param {{id: number, method: string, params: object}} command */
async function obey(socket, { id, method, params }) {
  let reply;
  try {
    reply = real.stringify({ sessionId: "page", id, result: (await wire.commands[method](params)) ?? {} });
  } catch (error) {
    reply = real.stringify({ sessionId: "page", id, error: { message: String(error) } });
  }
  if (socket.readyState === RawSocket.OPEN) rawSend.call(socket, reply);
}

/** Stay connected, unless the daemon refuses us. @param {string} url @param {() => object} greeting */
export function dial(url, greeting, failures = 0) {
  const socket = (wire.socket = new RawSocket(url));
  listen(socket, "open", () => {
    for (const text of [real.stringify({ ...greeting(), missed: wire.missed }), ...(wire.unsent ?? [])]) rawSend.call(socket, text);
    [wire.unsent, failures] = [null, 0];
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
