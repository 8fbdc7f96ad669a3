// Numbers for elements, so that Python can point at one. A number is never reused within a document.

/** @type {WeakMap<Element, number>} */
const refs = new WeakMap();
/** @type {WeakRef<Element>[]} */
const referred = [];

/** @param {Element} element */
export function refOf(element) {
  let ref = refs.get(element);
  if (!ref) refs.set(element, (ref = referred.push(new WeakRef(element))));
  return ref;
}

/** @param {number} ref @returns {any} the element, while it is attached */
export function elementOf(ref) {
  const element = referred[ref - 1]?.deref();
  return element?.isConnected ? element : null;
}
