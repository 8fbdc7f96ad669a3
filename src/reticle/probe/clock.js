// Page time. Timers wait in a table until `settle` fires them, so idle time costs nothing and builds agree on it.

import { activity } from "./activity.js";
import { real, wrap } from "./builtins.js";

/**
 * A timer and those that it re-arms with the same delay: a poll, a ticking clock, an animation loop.
 * @typedef {{step: number, delay: number, armed: number, repeats: boolean, spent: number, urls: string[]}} Chain
 * @typedef {{due: number, run: () => void, chain: Chain, periodic: boolean}} Timer
 */

export const clock = {
  now: 0,
  /** Timers due after this belong to a later step. */
  horizon: 0,
  step: 0,
  /** The chain whose timer fired at this instant. @type {Chain | null} */
  firing: null,
  /** @type {Set<Chain>} */
  fired: new Set(),
};

/** @type {Map<number, Timer>} */
const timers = new Map();
let lastTimerId = 1_000_000;

const FRAME_MS = 16;
/** Firings that one chain gets in the step that began it, and in each later step. */
const [FIRST_ALLOWANCE, LATER_ALLOWANCE] = [120, 4];
const REQUEST_COST = 20;

/** @param {() => void} run @param {number} delay */
export function schedule(run, delay, periodic = false) {
  const again = clock.firing?.delay === delay ? clock.firing : null;
  const chain = again ?? { step: clock.step, delay, armed: 0, repeats: periodic, spent: 0, urls: [] };
  chain.armed++;
  chain.repeats ||= periodic || (delay > 0 && chain.armed >= (delay < 1000 ? 3 : 2));
  // Browsers stretch nested timeouts to 4 ms. A long animation loop gets fewer frames, as on a slow machine.
  const floor = delay === FRAME_MS && chain.armed > 20 ? 200 : periodic || chain.armed > 5 ? 4 : 0;
  timers.set(++lastTimerId, { due: clock.now + Math.max(delay, floor), run, chain, periodic });
  activity.tasks++;
  return lastTimerId;
}

/** The earliest timer that may still fire in this step. */
export function nextTimer() {
  /** @type {[number, Timer] | null} */
  let next = null;
  for (const entry of timers) {
    const { due, chain } = entry[1];
    const allowance = chain.step === clock.step ? FIRST_ALLOWANCE : LATER_ALLOWANCE;
    const rationed = chain.repeats ? chain.spent >= allowance : chain.spent >= 10_000;
    if (due <= clock.horizon && !rationed && (!next || due < next[1].due)) next = entry;
  }
  return next;
}

/** @param {[number, Timer]} entry */
export function fire([id, timer]) {
  clock.now = Math.max(clock.now, timer.due);
  clock.firing = timer.chain;
  clock.fired.add(timer.chain);
  timer.chain.spent++;
  if (timer.periodic) timer.due = clock.now + Math.max(timer.chain.delay, 4);
  else timers.delete(id);
  try {
    timer.run();
  } catch (error) {
    reportError(error);
  }
}

/** Charge the requests just made to the timer that made them. True if there were any. */
export function chargeRequests() {
  const urls = activity.requested.splice(0);
  if (clock.firing && urls.length) {
    clock.firing.urls.push(...urls);
    clock.firing.spent += REQUEST_COST;
  }
  return urls.length > 0;
}

let randomState = 0;

/** @param {{now: number, followMs: number, seed: number}} moment */
export function beginStep({ now, followMs, seed }) {
  clock.now = Math.max(clock.now + 1, now);
  clock.horizon = clock.now + followMs;
  clock.step++;
  clock.firing = null;
  for (const chain of clock.fired) Object.assign(chain, { spent: 0, urls: [] });
  clock.fired.clear();
  randomState = (seed + now) % 2 ** 32;
}

/** Mulberry32. */
function seededRandom() {
  randomState = (randomState + 0x6d2b79f5) | 0;
  let mixed = Math.imul(randomState ^ (randomState >>> 15), randomState | 1);
  mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
  return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
}

let [looks, lookedAt] = [0, 0];

/** Time stands still between timers, except for code that spins until it has passed. */
function pageTime() {
  if (lookedAt !== clock.now) [looks, lookedAt] = [0, clock.now];
  if (++looks > 100_000) {
    lookedAt = ++clock.now;
    clock.horizon++;
    looks -= 100;
  }
  return clock.now;
}

export function installClock() {
  activity.spareMs = 3000; // No agent waits for this page.
  const origin = clock.now - 100;
  const elapsed = () => pageTime() - origin;
  wrap(Date, "now", pageTime);
  wrap(window, "Date", (call, _, args) => {
    const date = call(args.length ? args : [pageTime()]);
    return typeof date === "string" ? new real.Date(pageTime()).toString() : date;
  });
  Date.prototype.constructor = Date;
  wrap(Performance.prototype, "now", elapsed);
  wrap(Math, "random", seededRandom);
  Object.defineProperty(Event.prototype, "timeStamp", { get: elapsed, configurable: true });

  for (const name of ["setTimeout", "setInterval"]) {
    wrap(window, name, (_call, _self, [handler, delay, ...args]) => {
      // oxlint-disable-next-line no-eval
      const run = typeof handler === "function" ? () => handler.apply(window, args) : () => window.eval(handler);
      return schedule(run, Math.max(0, delay | 0), name === "setInterval");
    });
  }
  wrap(window, "requestAnimationFrame", (_call, _self, [run]) => schedule(() => run(elapsed()), FRAME_MS));
  wrap(window, "requestIdleCallback", (_call, _self, [run]) =>
    schedule(() => run({ didTimeout: false, timeRemaining: countdown() }), 1),
  );
  for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
    wrap(window, name, (_call, _self, [id]) => void timers.delete(Number(id)));
  }
}

function countdown() {
  const end = real.elapsed() + 50;
  return () => Math.max(0, end - real.elapsed());
}
