// The page's own builtins, saved before the app or our clock can replace them.

const stringify = JSON.stringify;

/** @this {any} @param {string} key */
function untouched(key) {
  return this[key];
}

export const real = {
  Date,
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  requestAnimationFrame: requestAnimationFrame.bind(window),
  elapsed: performance.now.bind(performance),
  /** Old libraries give arrays a `toJSON` of their own. @param {unknown} value */
  stringify: (value) => stringify(value, "toJSON" in [] ? untouched : undefined),
  matchMedia: matchMedia.bind(window),
  styleOf: getComputedStyle.bind(window),
  listen: EventTarget.prototype.addEventListener,
  post: MessagePort.prototype.postMessage,
  // oxlint-disable-next-line unicorn/no-thenable
  then: Promise.prototype.then,
};

/**
 * Listen without the app or our own listener registry noticing.
 * @param {EventTarget} target
 * @param {string} type
 * @param {(event: any) => void} listener
 */
export function listen(target, type, listener) {
  real.listen.call(target, type, listener, true);
}

/**
 * Put `around` in front of a method or constructor, keeping its name, length and native source text.
 * @param {any} owner
 * @param {string} name
 * @param {(call: (args?: any[]) => any, self: any, args: any[]) => any} around
 */
export function wrap(owner, name, around) {
  if (typeof owner?.[name] !== "function") return; // Some APIs exist only in secure contexts.
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, args) => around((given = args) => Reflect.apply(original, self, given), self, args),
    construct: (original, args, target) =>
      around((given = args) => Reflect.construct(original, given, target), undefined, args),
  });
}
