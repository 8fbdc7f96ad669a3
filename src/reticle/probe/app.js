// `window.reticle`: what an app may tell us. `sdk/reticle.d.ts` describes it.

import { activity } from "./activity.js";
import { real } from "./builtins.js";
import { plain } from "./plain.js";
import { registerStore } from "./stores.js";

const MOST_SIGNALS = 2000;
const SIGNAL_LIMITS = { depth: 12, nodes: 2000 };

export const declared = {
  /** @type {[at: number, name: string, data: unknown, complete: boolean][]} */
  signals: [],
  /** When the newest signal that was dropped came. */
  droppedAt: 0,
  /** Work that the app says is under way. */
  working: 0,
  /** @type {Record<string, unknown[]>} */
  capabilities: { testids: [], signals: [], stores: [], flows: [] },
};

export const appCalls = {
  /** A tab that we drive is connected already. @type {(options?: any) => void} */
  connect() {},
  registerStore,
  /** @param {string} name @param {unknown} data */
  signal(name, data) {
    const { value, complete } = plain(data, SIGNAL_LIMITS);
    activity.tasks++;
    declared.signals.push([real.Date.now(), String(name), value, complete]);
    if (declared.signals.length > MOST_SIGNALS) declared.droppedAt = declared.signals.shift()?.[0] ?? 0;
  },
  /** @param {any} work a promise, or a function that returns one */
  busy(work) {
    const promise = Promise.resolve(typeof work === "function" ? work() : work);
    declared.working++;
    return promise.finally(() => (declared.working--, activity.tasks++));
  },
  /** @param {Record<string, unknown[]>} given */
  registerCapabilities(given) {
    for (const [kind, known] of Object.entries(declared.capabilities)) {
      const all = [...known, ...plain(given[kind] ?? [], SIGNAL_LIMITS).value];
      declared.capabilities[kind] = [...new Map(all.map((each) => [real.stringify(each), each])).values()];
    }
  },
};

/** Not enumerable, and the app may use the name for something else. */
export function offerAppCalls() {
  Object.defineProperty(window, "reticle", { value: appCalls, writable: true, configurable: true });
}
