// What React and Vue leave on their elements for developer tools. Nothing is hooked, so this costs nothing until it
// is asked. It imports nothing: a comparison runs it on its own.

const MOST_OWNERS = 25;

/** @param {any} node @param {string} prefix React ends its keys at random */
export function reactField(node, prefix) {
  const key = Object.keys(node).find((each) => each.startsWith(prefix));
  return key && node[key];
}

/** @param {any} element the nearest fiber, which is an ancestor's for markup that React did not make */
function fiberAround(element) {
  for (let node = element; node; node = node.parentNode ?? node.host) {
    const fiber = reactField(node, "__reactFiber$");
    if (fiber) return fiber;
  }
  return null;
}

/** @param {any} type @returns {string} */
function reactName(type) {
  if (!type || typeof type === "string" || type._context || type.Provider) return "";
  return type.displayName || (typeof type === "function" ? type.name : reactName(type.render ?? type.type));
}

/** @param {any} type */
const vueName = (type) => type.name || type.__name || type.__file?.match(/([^/\\]+)\.\w+$/)?.[1] || "";

/**
 * The components around an element, innermost first. `outermost` says that no element of theirs is around it.
 * Production builds have none: their names are minified.
 * @param {any} element
 * @returns {{name: string, outermost: boolean, fiber?: any, instance?: any}[]}
 */
export function componentsAround(element) {
  const found = [];
  let outermost = true;
  const start = fiberAround(element);
  for (let fiber = start; fiber && "_debugOwner" in fiber; fiber = fiber.return) {
    if (typeof fiber.type === "string") outermost &&= fiber.stateNode === element;
    if (reactName(fiber.type)) found.push({ name: reactName(fiber.type), outermost, fiber });
    // Server components have no fiber. They are noted on what they returned.
    for (const { name, env } of fiber._debugInfo?.toReversed() ?? []) if (name && env) found.push({ name, outermost });
  }
  let node = element;
  while (node && !node.__vueParentComponent) node = node.parentNode ?? node.host;
  for (let instance = node?.__vueParentComponent; instance; instance = instance.parent) {
    const first = instance.subTree?.el;
    if (vueName(instance.type)) {
      found.push({ name: vueName(instance.type), outermost: first?.parentNode === element.parentNode, instance });
    }
  }
  return found;
}

/** @param {any} element */
function reactClues(element) {
  const clues = [];
  let made = fiberAround(element);
  for (; made && clues.length < MOST_OWNERS; made = made._debugOwner ?? made.owner) {
    const tag = typeof made.type === "string" ? made.type : "";
    const { fileName, lineNumber, columnNumber = 1 } = made._debugSource ?? {};
    const stack = (made._debugStack ?? made.debugStack)?.stack;
    if (fileName) clues.push({ place: `${fileName}:${lineNumber}:${columnNumber}` });
    else if (stack?.includes("UnknownOwner")) break; // React stops recording in a very large render.
    else if (stack) clues.push({ tag, stack: stack.split("\n").slice(0, 4).join("\n") });
  }
  return clues;
}

/** @param {string} file @returns {string} where Vite serves it */
function servedAt(file) {
  const base = document.querySelector('script[src$="/@vite/client"]')?.getAttribute("src")?.slice(0, -12) ?? "/";
  const root = new URL(base, location.href).href;
  const loaded = performance.getEntriesByType("resource").map((each) => each.name.split("?")[0]);
  const known = loaded.filter((url) => url.startsWith(root) && encodeURI(file).endsWith(url.slice(root.length - 1)));
  return known.sort((a, b) => b.length - a.length)[0] ?? `${root}@fs/${encodeURI(file).replace(/^\//, "")}`;
}

/** Vue keeps only the file, so this describes the tag well enough to find it there. @param {any} element */
function vueClues(element) {
  let node = element;
  while (node && !node.__vnode) node = node.parentElement;
  const clues = [];
  for (let vnode = node?.__vnode; vnode && clues.length < MOST_OWNERS; vnode = vnode.ctx?.vnode) {
    const file = vnode.ctx?.type.__file;
    if (!file) continue;
    const props = Object.entries(vnode.props ?? {}).map(([key, value]) => [key, typeof value === "string" ? value : ""]);
    const around = [];
    for (let outer = node.parentElement; outer; outer = outer.parentElement) around.push(outer.localName);
    const tag = typeof vnode.type === "string" ? vnode.type : vueName(vnode.type);
    const text = vnode.el === node ? node.textContent.slice(0, 2000) : null;
    clues.push({ tag, template: { file, url: servedAt(file), props: Object.fromEntries(props), text, around } });
  }
  return clues;
}

/**
 * What is known of where an element was written, then of where its component was used, and so on outwards.
 * `reticle.page.origins` reads them.
 * @param {Element | null} element
 */
export function cluesFor(element) {
  if (!element) return [];
  const marked = element.closest("[data-reticle-source]");
  const given = marked ? [{ place: marked.getAttribute("data-reticle-source") }] : [];
  return marked === element ? given : [...reactClues(element), ...vueClues(element), ...given];
}

/** For a comparison. Null if the page has no debug data. @param {number[]} refs */
export function cluesByRef(refs) {
  const tells = (/** @type {any} */ each) => each.__vnode || "_debugOwner" in (reactField(each, "__reactFiber$") ?? {});
  const debug = document.querySelector("[data-reticle-source]") || [...document.querySelectorAll("body *")].some(tells);
  return debug ? refs.map((ref) => cluesFor(/** @type {any} */ (window).__reticle.elementOf(ref))) : null;
}
