// Saves and restores an origin's storage, with IndexedDB in the form of Playwright's storage state.
// It runs by itself: see `reticle.browser.storage`.

/**
 * @typedef {{keyPath?: string, keyPathArray?: string[]}} Keyed
 * @typedef {Keyed & {name: string, multiEntry: boolean, unique: boolean}} Index
 * @typedef {Keyed & {name: string, autoIncrement: boolean, indexes: Index[], records: Record<string, any>[]}} Store
 * @typedef {{name: string, version: number, stores: Store[]}} Database
 */

/** @type {Record<string, any>} */
const ARRAYS = {
  i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
  ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array,
};
/** @type {Record<string, unknown>} */
const SPECIAL = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };

/** @param {IDBRequest} request @returns {Promise<any>} */
const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @param {ArrayBufferLike} buffer @param {number} [start] @param {number} [length] */
const toBase64 = (buffer, start, length) => new Uint8Array(buffer, start, length).toBase64();

/** Throws for what cannot leave the browser, such as a `CryptoKey`. @param {any} value @returns {any} */
function encode(value) {
  const special = Object.keys(SPECIAL).find((name) => Object.is(SPECIAL[name], value));
  if (special) return { v: special };
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value !== "object") return value;
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(value) } };
  const k = Object.keys(ARRAYS).find((name) => value instanceof ARRAYS[name]);
  if (k) return { ta: { k, b: toBase64(value.buffer, value.byteOffset, value.byteLength) } };
  if (Array.isArray(value)) return ["a", ...value.map(encode)];
  if (value instanceof Set) return ["s", ...[...value].map(encode)];
  if (value instanceof Map) return ["m", ...[...value].flat().map(encode)];
  if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError(value.constructor.name);
  return ["o", ...Object.entries(value).flat().map(encode)];
}

/** @param {any} value @param {Map<number, any>} met each container so far, by its number @returns {any} */
function decode(value, met = new Map()) {
  if (typeof value !== "object" || value === null) return value;
  if ("ref" in value) return met.get(value.ref);
  if ("v" in value) return SPECIAL[value.v];
  if ("bi" in value) return BigInt(value.bi);
  if ("d" in value) return new Date(value.d);
  if ("r" in value) return new RegExp(value.r.p, value.r.f);
  if ("ab" in value) return Uint8Array.fromBase64(value.ab.b).buffer;
  if ("ta" in value) return new ARRAYS[value.ta.k](Uint8Array.fromBase64(value.ta.b).buffer);
  // Playwright writes a container as ["a", ...items], or in many files that are in use as {a: items, id}.
  const tag = Array.isArray(value) ? value[0] : ["a", "o", "m", "s"].find((each) => each in value);
  if (!tag) throw new TypeError(`a value of an unknown kind: ${Object.keys(value)}`);
  const paired = tag === "o" || tag === "m";
  /** @type {any[]} */
  const items = Array.isArray(value) ? value.slice(1) : value[tag].flatMap((/** @type {any} */ e) => (paired ? [e.k, e.v] : [e]));
  /** @type {any} */
  const made = tag === "a" ? [] : tag === "s" ? new Set() : tag === "m" ? new Map() : {};
  met.set(value.id ?? met.size + 1, made);
  const decoded = items.map((each) => decode(each, met));
  for (let n = 0; n < decoded.length; n += paired ? 2 : 1) {
    if (tag === "s") made.add(decoded[n]);
    else if (tag === "m") made.set(decoded[n], decoded[n + 1]);
    else if (tag === "a") made.push(decoded[n]);
    else made[decoded[n]] = decoded[n + 1];
  }
  return made;
}

/** @param {IDBObjectStore | IDBIndex} keyed @returns {Keyed} */
const keyPathOf = ({ keyPath }) => (Array.isArray(keyPath) ? { keyPathArray: keyPath } : keyPath === null ? {} : { keyPath });

/** @param {IDBObjectStore} store @param {Set<string>} skipped @returns {Promise<Store>} */
async function saveStore(store, skipped) {
  const indexes = [...store.indexNames]
    .map((name) => store.index(name))
    .map((each) => ({ name: each.name, multiEntry: each.multiEntry, unique: each.unique, ...keyPathOf(each) }));
  const [keys, values] = await Promise.all([outcome(store.getAllKeys()), outcome(store.getAll())]);
  const records = values.flatMap((/** @type {unknown} */ value, /** @type {number} */ n) => {
    try {
      return [{ valueEncoded: encode(value), ...(store.keyPath === null && { keyEncoded: encode(keys[n]) }) }];
    } catch (error) {
      skipped.add(`${store.name} (${/** @type {Error} */ (error).message})`);
      return [];
    }
  });
  return { name: store.name, autoIncrement: store.autoIncrement, indexes, records, ...keyPathOf(store) };
}

/** `skipped` names the stores that had a record which cannot be saved. @param {boolean} withDatabases */
export async function save(withDatabases) {
  const items = (/** @type {Storage} */ store) => Object.entries(store).map(([name, value]) => ({ name, value }));
  /** @type {Database[]} */
  const databases = [];
  const skipped = new Set();
  for (const { name = "" } of withDatabases ? await indexedDB.databases() : []) {
    /** @type {IDBDatabase} */
    const database = await outcome(indexedDB.open(name));
    const stores = [...database.objectStoreNames].map((each) => database.transaction(each).objectStore(each));
    databases.push({ name, version: database.version, stores: await Promise.all(stores.map((each) => saveStore(each, skipped))) });
    database.close();
  }
  const state = { origin, localStorage: items(localStorage), sessionStorage: items(sessionStorage), indexedDB: databases };
  return { state, skipped: [...skipped] };
}

/** @param {Database[]} databases */
export async function restore(databases) {
  for (const { name, version, stores } of databases) {
    // Decoded first, because an error inside the upgrade would only say that it was aborted.
    const rows = stores.map((store) =>
      store.records.map((each) => [each.value ?? decode(each.valueEncoded), each.key ?? decode(each.keyEncoded)]),
    );
    const request = indexedDB.open(name, version);
    request.onupgradeneeded = () =>
      stores.forEach((saved, n) => {
        const keyPath = saved.keyPathArray ?? saved.keyPath;
        const store = request.result.createObjectStore(saved.name, { autoIncrement: saved.autoIncrement, keyPath });
        for (const each of saved.indexes) store.createIndex(each.name, each.keyPathArray ?? each.keyPath ?? "", each);
        for (const [value, key] of rows[n]) store.put(value, key);
      });
    (await outcome(request)).close();
  }
}
