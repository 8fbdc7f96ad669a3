// The real-time clock: timers fire when the browser says, and we only keep a table of them.

import { activity } from "./activity.js";
import { real, wrap } from "./builtins.js";

/**
 * The timers with one callback and one delay. One that keeps being armed again is a poll or an animation loop.
 * @typedef {{born: number, rounds: number, waiting: number, fired: number, limit: number}} Series
 */

/** @type {Map<string, {due: number, armed: number, series: Series}>} */
const armedTimers = new Map();
/** @type {Map<string, Series>} */
const allSeries = new Map();
/** Requests made by timers that repeat. @type {[url: string, at: number, seriesBorn: number][]} */
export const polls = [];
/** @type {Series | null} */
let runningSeries = null;
let [firstActAt, lastActAt] = [0, 0];

/** @param {Series} series */
const isLoop = (series) => series.rounds >= series.limit;

/** A debounce is armed again by each act, which must not make it a loop. */
export function noteAct() {
  lastActAt = real.Date.now();
  firstActAt ||= lastActAt;
  for (const [key, series] of allSeries) {
    if (!series.waiting && !(series.rounds > 0 && lastActAt - series.fired < 1000)) allSeries.delete(key);
  }
}

/** @param {Function} handler @param {number} delay @param {boolean} periodic @returns {Series} */
function seriesFor(handler, delay, periodic) {
  const limit = periodic ? 1 : delay < 50 ? 20 : delay < 1000 ? 3 : 2;
  const fresh = { born: real.Date.now(), rounds: 0, waiting: 0, fired: 0, limit };
  if (periodic) return fresh;
  // What a loop schedules is part of the loop.
  if (runningSeries && isLoop(runningSeries)) return runningSeries;
  const key = `${delay} ${Function.prototype.toString.call(handler).slice(0, 200)}`;
  const known = allSeries.get(key);
  if (allSeries.size > 2000) allSeries.clear();
  if (!known || (window.event instanceof UIEvent && (window.event.isTrusted || !runningSeries))) {
    allSeries.set(key, fresh);
    return fresh;
  }
  if (known.fired && !known.waiting) known.rounds++;
  return known;
}

/** @param {string} key */
function disarm(key) {
  const timer = armedTimers.get(key);
  if (timer) timer.series.waiting--;
  armedTimers.delete(key);
}

/** HTTP clients pass a request through a chain of promises before they send it. */
const MICROTASKS = 40;

/** @param {Series} series @param {number} turns how many more microtasks belong to this firing */
function notePolls(series, turns) {
  for (const url of activity.requested.splice(0)) if (polls.push([url, series.fired, series.born]) > 500) polls.shift();
  if (turns) real.then.call(Promise.resolve(), () => notePolls(series, turns - 1));
}

/** @param {Series} series @param {number} armed @param {() => unknown} run */
function runInSeries(series, armed, run) {
  series.fired = real.Date.now();
  runningSeries = series;
  activity.requested.length = 0;
  try {
    return run();
  } finally {
    const repeats = isLoop(series) || (series.born < lastActAt && (series.rounds > 0 || series.limit === 1));
    // A timer from before the first act is no act's debounce.
    if (repeats || armed < firstActAt) notePolls(series, MICROTASKS);
    else activity.tasks++;
    runningSeries = null;
  }
}

export function trackTimers() {
  const kinds = [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "timer"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
    ["requestIdleCallback", "cancelIdleCallback", "idle"],
  ];
  for (const [set, clear, table] of kinds) {
    wrap(window, set, (call, _, [handler, ...rest]) => {
      if (typeof handler !== "function") return call();
      const delay = table === "timer" ? Math.max(0, rest[0] | 0) : 16;
      const periodic = set === "setInterval";
      const series = seriesFor(handler, delay, periodic);
      const run = (/** @type {unknown[]} */ ...args) => {
        if (!periodic) disarm(table + id);
        try {
          return runInSeries(series, armed, () => handler.apply(window, args));
        } finally {
          if (periodic) series.rounds++;
        }
      };
      /** @type {number} */
      const id = call([run, ...rest]);
      const armed = real.Date.now();
      series.waiting++;
      armedTimers.set(table + id, { due: armed + delay, armed, series });
      return id;
    });
    wrap(window, clear, (call, _, [id]) => (disarm(table + id), call()));
  }
}

/**
 * When each timer that was armed at or after `since` is due, leaving out loops.
 * @param {number} since
 */
export function scheduledSince(since) {
  // A frame that is out of view is never rendered, so its frame callbacks stay overdue.
  const overdue = real.Date.now() - 250;
  const due = [...armedTimers]
    .filter(([key, each]) => each.armed >= since && !isLoop(each.series) && (key[0] !== "f" || each.due > overdue))
    .map(([, each]) => each.due);
  // A browser without a window finds idle time only after a frame.
  activity.needsFrame ||= [...armedTimers].some(([key, each]) => key[0] === "i" && each.armed >= since);
  return { due, ticking: armedTimers.size > 0 };
}
