// Any value of the app's as bounded JSON, without running its code: no getter is called and nothing is tracked.

const MOST_TEXT = 20_000;
/** Stands for a value that only the app's code could give. */
const HIDDEN = Symbol();

/** What is behind Vue's proxies and refs. @param {any} value @returns {any} */
function unwrapped(value) {
  if (value === null || typeof value !== "object" || value instanceof Node || value === window) return value;
  if (value.__v_isRef === true) return unwrapped(value.value);
  return value.__v_raw ? unwrapped(value.__v_raw) : value;
}

/** A container's entries, without its methods. Null for anything else. @param {any} value @returns {[string, any][] | null} */
function entriesOf(value) {
  if (value === null || typeof value !== "object" || value instanceof Node || value instanceof Date) return null;
  if (value instanceof Map) return [...value].map(([key, item], n) => [Object(key) === key ? `#${n}` : String(key), item]);
  const names = value instanceof Error ? ["message", ...Object.keys(value)] : Object.keys(value);
  return names.flatMap((name) => {
    const field = Object.getOwnPropertyDescriptor(value, name);
    if (!field || (!field.get && ["function", "undefined"].includes(typeof field.value))) return [];
    return [[name, field.get ? HIDDEN : field.value]];
  });
}

/** @param {any} value @returns {ArrayLike<any> | null} */
function itemsOf(value) {
  if (value instanceof Set) return [...value];
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value) ? /** @type {any} */ (value) : null;
}

/** It keeps its contents where they cannot be listed, as a URL or a class with private fields does. @param {any} value */
const isOpaque = (value) =>
  !(value instanceof Map) && !Object.keys(value).length && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype);

/**
 * @param {unknown} root
 * @param {{depth: number, nodes: number}} limits
 * @returns {{value: any, complete: boolean}} what is left out is named in brackets
 */
export function plain(root, { depth, nodes }) {
  let [complete, left] = [true, nodes];
  const above = new Set();
  const omitted = (/** @type {string} */ what) => ((complete = false), `[${what}]`);

  /** @param {any} given @returns {any} */
  function copy(given) {
    const value = unwrapped(given);
    left -= 1 + (typeof value === "string" ? Math.min(value.length, MOST_TEXT) >> 6 : 0);
    if (value === HIDDEN) return omitted("Getter");
    if (value === null || value === undefined) return null;
    if (typeof value === "string") return value.length > MOST_TEXT ? value.slice(0, MOST_TEXT) + omitted("Cut") : value;
    if (typeof value === "boolean" || Number.isFinite(value)) return value;
    if (typeof value === "function") return omitted("Function");
    if (typeof value !== "object") return String(value);
    if (value instanceof Date) return value.toJSON();
    if (value instanceof Node || value === window) return omitted(value.nodeName?.toLowerCase() ?? "window");
    if (above.has(value)) return omitted("Circular");
    const items = itemsOf(value);
    if (!items && isOpaque(value)) return omitted(value.constructor?.name || "Object");
    const entries = items ? [] : (entriesOf(value) ?? []);
    const size = items?.length ?? entries.length;
    if (size && above.size >= depth) return omitted(items ? `${size} items` : `${size} keys`);
    above.add(value);
    const kept = [];
    for (let n = 0; n < size && left > 0; n++) kept.push(items ? copy(items[n]) : [entries[n][0], copy(entries[n][1])]);
    above.delete(value);
    const rest = kept.length < size ? [omitted(`${size - kept.length} more`)] : [];
    return items ? [...kept, ...rest] : Object.fromEntries([...kept, ...rest.map((each) => ["…", each])]);
  }

  const value = copy(root);
  return { value, complete };
}

/**
 * What is at a dotted path. `reached` counts the parts that were found, and a miss lists the keys where it ended.
 * @param {unknown} root
 * @param {string} path
 * @param {{depth: number, nodes: number}} limits
 */
export function readPath(root, path, limits) {
  const parts = path ? path.split(".") : [];
  let [value, reached] = [unwrapped(root), 0];
  while (reached < parts.length) {
    const items = typeof value === "string" ? value : itemsOf(value);
    const fields = new Map(items === null ? entriesOf(value) : []);
    const size = items?.length ?? (value instanceof Map ? value.size : undefined);
    if (size !== undefined && !fields.has("length")) fields.set("length", size);
    const part = parts[reached];
    if (typeof items === "object" && items && /^\d+$/.test(part) && Number(part) < items.length) {
      fields.set(part, items[Number(part)]);
    }
    // A key may have dots of its own.
    const end = parts.findIndex((_, n) => n >= reached && fields.has(parts.slice(reached, n + 1).join(".")));
    if (end < 0) {
      const inherited = Object(value) === value && !items && part in value && !(part in Object.prototype);
      const complete = value !== HIDDEN && !(inherited && !Object.hasOwn(value, part));
      return { found: false, reached, complete, keys: [...fields.keys()].slice(0, 50) };
    }
    [value, reached] = [unwrapped(fields.get(parts.slice(reached, end + 1).join("."))), end + 1];
  }
  return { found: true, reached, ...plain(value, limits) };
}
