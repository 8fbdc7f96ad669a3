// Running the page forward until nothing is left to happen in this step.

import { activity, holdUntil, quiet, renderedFrame, scriptless } from "./activity.js";
import { real } from "./builtins.js";
import { chargeRequests, clock, fire, nextTimer, schedule } from "./clock.js";
import { heard } from "./listeners.js";
import { hashed, openRoots, readTree } from "./tree.js";

/** Whatever stays on show this long is seen, even if it is gone by the end of the step. */
const GLIMPSE_MS = 250;
const MOST_FRAMES = 10;
const SHORT_ANIMATION_MS = 600;

/** @typedef {{skip: boolean, hints: boolean, limitMs: number, habits: string[]}} Options */

const progress = {
  /** The count of mutations when the page was last glimpsed, and last rendered. */
  glimpsed: -1,
  rendered: -1,
  glimpsedAt: 0,
  frames: 0,
  animations: 0,
  finished: false,
  /** @type {import("./tree.js").Row[][]} */
  glimpses: [],
  lastTree: "",
};

export function beginSettling() {
  Object.assign(progress, { glimpsed: -1, glimpsedAt: clock.now, glimpses: [], frames: 0, animations: 0 });
}

/** Long animations run on page time. @type {Map<Animation, number>} */
const animationStarts = new Map();

/** Bring every finite animation to where page time has it. */
function advanceAnimations() {
  for (const animation of [document, ...openRoots].flatMap((root) => root.getAnimations())) {
    const end = Number(animation.effect?.getComputedTiming().endTime);
    if (animation.playState !== "running" || !Number.isFinite(end) || !animation.playbackRate) continue;
    const finish = () => {
      animationStarts.delete(animation);
      if (animation.playState !== "running") return;
      animation.finish();
      progress.finished = ++progress.animations < 2000;
      const element = /** @type {any} */ (animation.effect).target;
      const awaited = heard.has("transitionend") || heard.has("animationend") || heard.has("finish");
      activity.needsFrame ||= awaited || Boolean(animation.onfinish ?? element?.ontransitionend ?? element?.onanimationend);
    };
    if (end <= SHORT_ANIMATION_MS || animation instanceof CSSTransition) {
      finish();
    } else if (!animationStarts.has(animation)) {
      animationStarts.set(animation, clock.now);
      schedule(finish, end);
    }
  }
}

/** @param {number} time */
function showAnimationsAt(time) {
  for (const [animation, start] of animationStarts) {
    if (animation.playState === "running") animation.currentTime = time - start;
  }
}

/** Whether the app waits for a rendered frame. A page that changes in every frame gets only a few. */
function wantsFrame() {
  advanceAnimations();
  const changed = progress.rendered !== activity.mutations;
  progress.rendered = activity.mutations;
  // What has moved under a resting pointer is hovered from the next frame on.
  const wanted = activity.needsFrame || (changed && (activity.observes || document.documentElement?.matches(":hover")));
  activity.needsFrame = false;
  return wanted && ++progress.frames <= MOST_FRAMES;
}

/**
 * @param {Options} options
 * @returns {Promise<"settled" | "paused" | "busy">} "paused" asks for a look at the network before time moves on
 */
async function run({ skip, hints, limitMs, habits }) {
  if (scriptless()) return "settled";
  activity.habits = habits;
  const deadline = real.elapsed() + limitMs;
  if (document.readyState !== "complete") holdUntil(window, ["load"], 100);
  for (;;) {
    if (!(await quiet(deadline))) return "busy";
    if (chargeRequests() && skip) return "paused";
    if (clock.firing?.repeats && progress.glimpsed >= 0) progress.glimpsed = activity.mutations;
    const timer = nextTimer();
    if (timer && timer[1].due <= clock.now) {
      fire(timer);
      continue;
    }
    if (timer && !skip) return "paused";
    const longWait = !timer || timer[1].due >= progress.glimpsedAt + GLIMPSE_MS;
    if (longWait && (!timer || !clock.firing?.repeats) && wantsFrame()) {
      await renderedFrame();
      continue;
    }
    if (progress.finished) {
      progress.finished = false; // The app may await the animations that were just finished.
      continue;
    }
    const next = nextTimer();
    if (!next) return "settled";
    if (!skip) return "paused";
    if (next[1].due >= progress.glimpsedAt + GLIMPSE_MS) {
      if (progress.glimpsed !== activity.mutations && next[1].due - clock.now >= GLIMPSE_MS / 2) {
        showAnimationsAt((clock.now + next[1].due) / 2);
        progress.glimpses.push(readTree({ hints }));
        progress.glimpsed = activity.mutations;
      }
      progress.glimpsedAt = next[1].due;
    }
    fire(next);
  }
}

function storageDigest() {
  try {
    return hashed(activity.transactions, real.stringify([{ ...localStorage }, { ...sessionStorage }, document.cookie]));
  } catch {
    return 0; // A document with an opaque origin has no storage.
  }
}

/** @param {Options} options */
export async function settle(options) {
  const state = options.limitMs > 0 ? await run(options) : "busy";
  const report = {
    state,
    notices: activity.notices.splice(0),
    lessons: activity.lessons.splice(0),
    horizon: clock.horizon,
    databases: activity.databases,
  };
  if (state === "paused") return report;
  showAnimationsAt(clock.horizon);
  const tree = real.stringify(readTree(options));
  const unchanged = tree === progress.lastTree;
  progress.lastTree = tree;
  return {
    ...report,
    stored: options.hints ? storageDigest() : 0,
    url: location.href,
    title: document.title,
    tree: unchanged ? null : tree,
    glimpses: progress.glimpses.splice(0).map((rows) => real.stringify(rows)),
    polled: [...clock.fired].flatMap((chain) => (chain.repeats ? chain.urls : [])),
  };
}
