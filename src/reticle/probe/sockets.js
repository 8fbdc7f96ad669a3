// WebSocket frames: waiting for their replies, and stopping those that would write.

import { activity, hold, holdUntil, knows, learn, messageKind } from "./activity.js";
import { real, wrap } from "./builtins.js";
import { clock } from "./clock.js";

export const sockets = {
  /** A pattern for the hosts that may be written to, or null for all. @type {string | null} */
  writable: null,
};

const DEV_SERVER = /\/(_next\/(webpack-)?hmr|sockjs-node|__webpack_hmr|livereload|ng-cli-ws)\b/;
const HEARTBEAT = /^[23]?$|^.{0,40}\b(ping|pong|heartbeat)\b.{0,40}$/i;

/** @param {WebSocket} socket */
const servesDevelopment = (socket) => socket.protocol.startsWith("vite-") || DEV_SERVER.test(socket.url);

const [IN_PARTS, ENDLESS] = ["socket replies come in parts", "socket replies never end"];
const LONGEST_REPLY_MS = 5000;

/** @type {WeakMap<WebSocket, {asked: number, heard: number, parts: number, pauseMs: number, release: () => void}>} */
const replies = new WeakMap();

/** A server that renders the page may reply in many messages, and marks none as the last. So wait for a pause. */
function awaitNextPart(/** @type {WebSocket} */ socket) {
  const [reply, now] = [replies.get(socket), real.elapsed()];
  if (!reply || knows(ENDLESS)) return;
  if (now - reply.asked > LONGEST_REPLY_MS) {
    if (reply.parts > 4 && now - reply.heard < reply.pauseMs) learn(ENDLESS);
    return;
  }
  if (++reply.parts > 1) learn(IN_PARTS);
  reply.heard = now;
  reply.release();
  reply.release = hold(knows(IN_PARTS) ? reply.pauseMs : 20);
}

export function watchSockets() {
  wrap(window, "WebSocket", (call) => {
    const socket = call();
    holdUntil(socket, ["open", "close"], 2000, "socket open");
    real.listen.call(socket, "message", (/** @type {any} */ { data }) => {
      if (typeof data !== "string" || !HEARTBEAT.test(data)) awaitNextPart(socket);
    });
    return socket;
  });
  wrap(WebSocket.prototype, "send", (call, socket, [data]) => {
    const text = typeof data === "string" ? data : `${data?.byteLength ?? data?.size} bytes`;
    if (servesDevelopment(socket) || HEARTBEAT.test(text)) return call();
    const url = new URL(socket.url);
    if (sockets.writable !== null && !clock.firing?.repeats) {
      const sent = new RegExp(sockets.writable).test(url.hostname);
      activity.notices.push([sent ? "frame" : "frame-stopped", `${url.origin}${url.pathname} ${text}`]);
      if (!sent) return undefined;
    }
    call();
    const pauseMs = replies.has(socket) ? 300 : 1000; // A server's first rendering is its slowest.
    replies.set(socket, { asked: real.elapsed(), heard: 0, parts: 0, pauseMs, release: () => {} });
    return holdUntil(socket, ["message", "close"], 1500, `socket ${messageKind(data)}`);
  });
}
