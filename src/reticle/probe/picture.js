// Gets a document ready for a screenshot. It runs by itself, after the probe: see `reticle.browser.picture`.

/** @typedef {[ref: number, text: string | null]} Part an element, or one run of its own text */

/** @type {{elementOf: (ref: number) => HTMLElement | null, refOf: (element: Element) => number, paint: () => void}} */
const host = /** @type {any} */ (window).__reticle;

/** @param {Part} part @returns {Element | Range | null} */
function extentOf([ref, text]) {
  const element = host.elementOf(ref);
  const run = [...(element?.childNodes ?? [])].find(
    (node) => node instanceof Text && node.data.replace(/\s+/g, " ").trim() === text,
  );
  if (!run) return element;
  const range = new Range();
  range.selectNode(run);
  return range;
}

/**
 * Each element that shows text of its own, with what says whether it is a secret field.
 * @param {ParentNode} root @returns {[ref: number, keys: string, text: string][]}
 */
export function texts(root = document) {
  return [...root.querySelectorAll("*")].flatMap((/** @type {any} */ element) => {
    const inner = element.shadowRoot ? texts(element.shadowRoot) : [];
    const field = element.matches("input, textarea") && !/^(checkbox|radio|submit|button)$/.test(element.type);
    const runs = [...element.childNodes].filter((node) => node instanceof Text);
    const own = field ? element.value : runs.map((node) => node.data).join("");
    if (!own.trim() || !element.checkVisibility()) return inner;
    const { type, name, id, autocomplete, ariaLabel, labels } = element;
    const keys = field ? [type, name, id, autocomplete, ariaLabel, labels?.[0]?.textContent] : [];
    return [[host.refOf(element), keys.join(" | "), own], ...inner];
  });
}

/**
 * Draw the page, with each secret as a grey bar and `focus` in view. Returns the box of each part, and how to undo it.
 * @param {number[]} secrets @param {number} focus @param {Part[]} parts
 */
export function pose(secrets, focus, parts) {
  host.paint();
  const styles = [...new Set(secrets)].flatMap((ref) => {
    const element = host.elementOf(ref);
    if (!element) return [];
    const before = element.style.cssText;
    element.style.cssText += `; transition: none !important; background: gray !important;
      color: transparent !important; filter: contrast(0) !important`;
    return [[ref, before]];
  });
  const element = host.elementOf(focus);
  const { top = 0, bottom = 0, left = 0, right = 0 } = element?.getBoundingClientRect() ?? {};
  const inView = top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
  element?.scrollIntoView({ block: inView ? "nearest" : "center", inline: "nearest", behavior: "instant" });
  const boxes = parts.map((part) => {
    const box = extentOf(part)?.getBoundingClientRect();
    return box?.width ? [box.x, box.y, box.width, box.height] : null;
  });
  return { boxes, styles };
}

/** @param {[ref: number, style: string][]} styles */
export function unmask(styles) {
  for (const [ref, style] of styles) {
    const element = host.elementOf(ref);
    if (element) element.style.cssText = style;
  }
}
