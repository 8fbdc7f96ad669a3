// The probe's entry point in an agent's tab, which keeps real time.

import { activity, quiet, renderedFrame, scriptless, shadowRoots } from "./activity.js";
import { declared, offerAppCalls } from "./app.js";
import { listen, real } from "./builtins.js";
import { takeChanges, watchChanges } from "./changes.js";
import { componentsAround } from "./frameworks.js";
import { elementAt, focusField } from "./gestures.js";
import { probe } from "./main.js";
import { readOutline, readStatus, readText } from "./outline.js";
import { controlAround, factsFor, findElements, rowFor, surroundings, traced } from "./query.js";
import { elementOf, refOf } from "./refs.js";
import { listenForRedux, noteStateChanges, readComponent, readStores } from "./stores.js";
import { noteAct, polls, scheduledSince, trackTimers } from "./timers.js";

const SHOWN_STYLES = "display position color backgroundColor fontSize fontWeight opacity cursor zIndex".split(" ");
let renderedMutations = 0;
/** @type {Event | null} */
let lastInput = null;

/** Let queued work run, then say what is still to come. @param {number} since @param {boolean} acting */
async function takePulse(since, acting) {
  let busy = false;
  if (acting) {
    noteAct();
    lastInput = null;
  } else if (!scriptless()) {
    busy = !(await quiet(real.elapsed() + 50));
    if (!busy && (activity.needsFrame || (activity.observes && renderedMutations !== activity.mutations))) {
      renderedMutations = activity.mutations;
      activity.needsFrame = false;
      await renderedFrame();
      busy = !(await quiet(real.elapsed() + 50));
    }
  }
  activity.requested.length = 0;
  const stores = noteStateChanges(acting);
  const now = real.Date.now();
  const { due, ticking } = scheduledSince(since);
  const animations = document.getAnimations().filter((each) => each.playState === "running");
  const animationEnds = animations
    .filter((each) => each.timeline === document.timeline && now - Number(each.currentTime) >= since - 20)
    .map((each) => now + Number(each.effect?.getComputedTiming().endTime) - Number(each.currentTime));
  const passwords = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input[type=password]"));
  return {
    busy,
    working: declared.working > 0,
    stores,
    signals: declared.signals.splice(0),
    droppedAt: declared.droppedAt,
    due: [...due, ...animationEnds.filter(Number.isFinite)],
    ticking: ticking || animations.length > 0,
    changes: takeChanges(),
    polls: polls.splice(0),
    notices: activity.notices.splice(0),
    secrets: [...passwords].map((each) => each.value),
    prevented: Boolean(lastInput?.defaultPrevented),
  };
}

export function focusedElement() {
  let element = document.activeElement;
  for (let inner = element; inner; inner = (inner.shadowRoot ?? shadowRoots.get(inner))?.activeElement ?? null) {
    element = inner;
  }
  return element === document.body ? null : element;
}

/** @param {any} element @returns {HTMLFormElement | null} */
export const formAround = (element) => element.form ?? element.closest("form");

/** @param {HTMLFormElement | null} form @returns {any} */
export const submitterOf = (form) => [...(form?.elements ?? [])].find((each) => each.matches(":is(button, input):default:not(:checked)"));

/** @param {(element: any, ...rest: any[]) => unknown} use */
const withElement = (use) => (/** @type {number} */ ref, /** @type {unknown[]} */ ...rest) => {
  const element = elementOf(ref);
  return element ? (use(element, ...rest) ?? true) : null;
};

/** What a live tab watches, beyond what a comparison does. */
export function watchLive() {
  trackTimers();
  watchChanges();
  listenForRedux();
  offerAppCalls();
  for (const type of ["click", "keydown"]) listen(window, type, (event) => (lastInput = event));
  listen(window, "scroll", () => activity.tasks++);
}

const startProbe = probe.start;
Object.assign(probe, {
  /** @type {typeof startProbe} */
  start: (moment, stored) => startProbe(moment, stored, watchLive),
  state: readStores,
  component: withElement(readComponent),
  capabilities: () => declared.capabilities,
  pulse: takePulse,
  outline: readOutline,
  status: readStatus,
  text: readText,
  find: findElements,
  surroundings,
  facts: withElement((element) => traced(element)),
  focused() {
    const element = focusedElement();
    return element && factsFor(element);
  },
  inspect: withElement((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const style = /** @type {any} */ (real.styleOf(element));
    const { scrollTop, scrollLeft, scrollHeight, scrollWidth } = element;
    return {
      facts: traced(element, factsFor(element, [], true)),
      components: componentsAround(element).map((each) => each.name),
      box: { x, y, width, height },
      styles: Object.fromEntries(SHOWN_STYLES.map((name) => [name, style[name]])),
      scroll: { top: scrollTop, left: scrollLeft, height: scrollHeight, width: scrollWidth },
    };
  }),
  /** The controls that a press at a point would operate. @param {number} x @param {number} y */
  under(x, y) {
    const hit = elementAt(x, y);
    const labelled = hit?.closest("label")?.control;
    const control = hit && controlAround(hit);
    const worded = control && (control !== hit || !hit.firstElementChild || rowFor(hit)[0] !== "generic");
    return { hit: hit ? refOf(hit) : 0, nodes: [worded && control, labelled].flatMap((each) => (each ? [rowFor(each)] : [])) };
  },
  /** The form that Enter in a field would submit, and its default button. */
  submits: withElement((element) => [formAround(element), submitterOf(formAround(element))].filter(Boolean).map(rowFor)),
  submit: withElement((element) => {
    const form = formAround(element);
    const button = element.type === "submit" ? element : submitterOf(form);
    if (!form || button?.matches(":disabled")) return false;
    HTMLFormElement.prototype.requestSubmit.call(form, button);
    return true;
  }),
  /** False if it did not take the focus, so that keys would go elsewhere. */
  takeFocus: withElement((element, toEnd) => {
    focusField(element, false);
    if (toEnd) getSelection()?.modify("move", "forward", "documentboundary");
    return element.matches(":focus-within") || element.isContentEditable;
  }),
  blur: withElement((element) => element.blur()),
  reveal: withElement((element) => {
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    activity.needsFrame = true;
  }),
  /** Scroll the nearest box that can. @param {number} ref @param {number} left @param {number} top */
  scroll(ref, left, top) {
    activity.needsFrame = true;
    for (let box = ref ? elementOf(ref) : null; box; box = box.parentElement) {
      const before = [box.scrollLeft, box.scrollTop].join();
      box.scrollBy({ left, top, behavior: "instant" });
      if ([box.scrollLeft, box.scrollTop].join() !== before) return;
    }
    scrollBy({ left, top, behavior: "instant" });
  },
});
