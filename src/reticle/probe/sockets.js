// WebSocket frames: waiting for their replies, and stopping those that would write.

import { activity, holdUntil, messageKind } from "./activity.js";
import { wrap } from "./builtins.js";
import { clock } from "./clock.js";

export const sockets = {
  /** A pattern for the hosts that may be written to, or null for all. @type {string | null} */
  writable: null,
};

const DEV_SERVER = /\/(_next\/(webpack-)?hmr|sockjs-node|__webpack_hmr|livereload|ng-cli-ws)\b/;
const HEARTBEAT = /^[23]?$|^.{0,40}\b(ping|pong|heartbeat)\b.{0,40}$/i;

/** @param {WebSocket} socket */
const servesDevelopment = (socket) => socket.protocol.startsWith("vite-") || DEV_SERVER.test(socket.url);

export function watchSockets() {
  wrap(window, "WebSocket", (call) => {
    const socket = call();
    holdUntil(socket, ["open", "close"], 2000, "socket open");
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
    return holdUntil(socket, ["message", "close"], 1500, `socket ${messageKind(data)}`);
  });
}
