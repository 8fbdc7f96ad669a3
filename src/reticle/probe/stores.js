// The app's stores: those that it registers, and those that its framework shows to developer tools.

import { noteChange } from "./changes.js";
import { componentsAround, reactField } from "./frameworks.js";
import { plain, readPath } from "./plain.js";

const WATCHED = { depth: 12, nodes: 5000 };
const MOST_DIFFS = 30;

/** @type {Map<string, () => unknown>} */
const registeredStores = new Map();
/** @type {WeakRef<any>[]} */
const announcedRedux = [];
/** The stores as of the last search, and what each held at the last pulse. */
let knownStores = /** @type {typeof registeredStores} */ (new Map());
const lastStates = new Map();

/** @param {string} name @param {any} store */
export function registerStore(name, store) {
  const subscribed = () => {
    let state;
    const subscription = store.subscribe((/** @type {unknown} */ value) => (state = value));
    if (typeof subscription === "function") subscription();
    else subscription.unsubscribe();
    return state;
  };
  const read = store?.getState ? () => store.getState() : store?.subscribe ? subscribed : store;
  if (typeof read !== "function") throw new TypeError("registerStore needs a store with getState, or a function");
  registeredStores.set(String(name), read);
  return () => void (registeredStores.get(String(name)) === read && registeredStores.delete(String(name)));
}

/** Redux Toolkit passes its enhancers through this, if it is there. The real extension keeps its place. */
export function listenForRedux() {
  const announce = (/** @type {any} */ create) => (/** @type {unknown[]} */ ...args) => {
    const store = create(...args);
    announcedRedux.push(new WeakRef(store.getState));
    return store;
  };
  const compose = (/** @type {any[]} */ ...enhancers) => (/** @type {any} */ create) =>
    enhancers.reduceRight((inner, each) => each(inner), announce(create));
  const value = (/** @type {any[]} */ ...given) => (typeof given[0] === "object" ? compose : compose(...given));
  const name = "__REDUX_DEVTOOLS_EXTENSION_COMPOSE__";
  if (!(name in window)) Object.defineProperty(window, name, { value, writable: true, configurable: true });
}

/** TanStack Query's cache, by key. @param {any} client */
const queriesOf = (client) =>
  Object.fromEntries(
    client.getQueryCache().getAll().map((/** @type {any} */ { queryKey, state: { status, fetchStatus, data, error } }) => [
      queryKey.map((/** @type {unknown} */ each) => (typeof each === "string" ? each : JSON.stringify(each))).join("/"),
      { status, fetchStatus, data, error },
    ]),
  );

/** @param {any} root @param {(fiber: any) => void} visit */
function walkFibers(root, visit) {
  for (const waiting = [root]; waiting.length; ) {
    const fiber = waiting.pop();
    visit(fiber);
    if (fiber.sibling) waiting.push(fiber.sibling);
    if (fiber.child) waiting.push(fiber.child);
  }
}

function findStores() {
  const [found, seen] = [new Map(registeredStores), new Set()];
  /** @param {string} kind @param {unknown} identity @param {() => unknown} read */
  const add = (kind, identity, read) => {
    if (seen.has(identity)) return;
    let name = kind;
    for (let n = 2; found.has(name); n++) name = `${kind}${n}`;
    seen.add(identity);
    if (!registeredStores.has(kind)) found.set(name, read);
  };
  /** @param {any} value */
  const consider = (value) => {
    if (typeof value?.getQueryCache === "function") add("query", value, () => queriesOf(value));
    else if (value?.replaceReducer && value.getState) add("redux", value.getState, () => value.getState());
  };
  const roots = new Set();
  for (const node of /** @type {any[]} */ ([document, ...document.querySelectorAll("html, body, body *")])) {
    const root = reactField(node, "__reactContainer$")?.stateNode;
    if (root) roots.add(root);
    const app = node.__vue_app__;
    if (!app) continue;
    const { $pinia, $store } = app.config.globalProperties;
    for (const [id, store] of $pinia?._s ?? []) add(id, store, () => $pinia.state.value[id]);
    if ($store?.replaceState) add("vuex", $store, () => $store.state);
    consider(app._context.provides.VUE_QUERY_CLIENT);
  }
  for (const { current } of roots) {
    walkFibers(current, ({ type, memoizedProps: props }) => {
      if (typeof type === "function" && props) [props.store, props.client].forEach(consider);
    });
  }
  // Strict mode makes stores that it throws away, so a provider's store is the surer one.
  const last = announcedRedux.map((each) => each.deref()).findLast(Boolean);
  if (last && !found.has("redux")) add("redux", last, last);
  return (knownStores = found);
}

/**
 * Each store's reading of a path, which may begin with the store's name.
 * @param {string | null} only @param {string} path @param {{depth: number, nodes: number}} limits
 */
export function readStores(only, path, limits) {
  return [...findStores()].map(([store, read]) => {
    if (only !== null && only !== store) return { store };
    try {
      const direct = readPath(read(), path, limits);
      if (direct.reached || !`${path}.`.startsWith(`${store}.`)) return { store, ...direct };
      const named = readPath(read(), path.slice(store.length + 1), limits);
      return { store, ...named, reached: named.reached + 1 };
    } catch (error) {
      return { store, complete: false, error: String(error) };
    }
  });
}

/** @param {string} path @param {any} from @param {any} to @returns {Generator<{path: string, from: unknown, to: unknown}>} */
function* differences(path, from, to) {
  if (Object(from) === from && Object(to) === to && Array.isArray(from) === Array.isArray(to)) {
    for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
      yield* differences(path ? `${path}.${key}` : key, from[key], to[key]);
    }
  } else if (from !== to) {
    yield { path, from, to };
  }
}

/** Note what has changed since the last call. @param {boolean} search look for new stores first @returns {number} */
export function noteStateChanges(search) {
  if (search) findStores();
  for (const [store, read] of new Map([...knownStores, ...registeredStores])) {
    try {
      const now = plain(read(), WATCHED).value;
      const changed = lastStates.has(store) ? differences("", lastStates.get(store), now).take(MOST_DIFFS) : [];
      for (const each of changed) noteChange("state.change", { store, ...each });
      lastStates.set(store, now);
    } catch {
      lastStates.delete(store); // Reading it says why.
    }
  }
  return lastStates.size;
}

/** React keeps two copies of each fiber, and an element may point at the older. @param {any} fiber */
function currentFiber(fiber) {
  let [top, current] = [fiber, fiber];
  while (top.return) top = top.return;
  walkFibers(top.stateNode?.current ?? top, (each) => each === fiber.alternate && (current = each));
  return current;
}

/** @param {any} fiber */
function reactState(fiber) {
  const { memoizedProps, memoizedState, type } = currentFiber(fiber);
  const { children: _, ...props } = memoizedProps ?? {};
  if (type.prototype?.isReactComponent) return { props, state: memoizedState };
  const hooks = [];
  for (let hook = memoizedState; hook; hook = hook.next) if (hook.queue) hooks.push(hook.memoizedState);
  return { props, hooks };
}

/** @param {any} instance */
function vueState({ props, data, devtoolsRawSetupState: setup = {} }) {
  const reactive = Object.entries(setup).filter(([, each]) => each?.__v_isRef || (each?.__v_raw && !each.$id));
  return { props, state: { ...Object.fromEntries(reactive), ...data.__v_raw } };
}

/**
 * The props and state of the component that wrote an element, or of one around it by name.
 * @param {Element} element @param {string} name @param {string} path @param {{depth: number, nodes: number}} limits
 */
export function readComponent(element, name, path, limits) {
  const around = componentsAround(element).filter((each) => each.fiber ?? each.instance);
  const chosen = around.find((each) => !name || each.name === name);
  if (!chosen) return [];
  const state = chosen.fiber ? reactState(chosen.fiber) : vueState(chosen.instance);
  return [{ store: chosen.name, ...readPath(state, path, limits) }];
}
