// Roles, accessible names and states: the parts of HTML-AAM and AccName that controls need.

import { real } from "./builtins.js";

/** @type {Record<string, string>} */
const TAG_ROLES = Object.assign(Object.create(null), {
  button: "button", summary: "button", textarea: "textbox", img: "img", progress: "progressbar", meter: "meter",
  dialog: "dialog", iframe: "iframe", frame: "iframe", output: "status", form: "form", nav: "navigation",
  main: "main", aside: "complementary", header: "banner", footer: "contentinfo", article: "article",
  fieldset: "group", ul: "list", ol: "list", li: "listitem", table: "table", tr: "row", td: "cell",
  th: "columnheader", h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading",
});

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  checkbox: "checkbox", radio: "radio", range: "slider", number: "spinbutton", search: "searchbox",
  submit: "button", reset: "button", button: "button", image: "button", file: "button",
};

/** Controls that take their name from what they contain. */
export const PRESSABLE = new Set(
  "button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem".split(" "),
);
export const FIELDS = new Set("textbox searchbox spinbutton slider combobox".split(" "));

export const FLAG = {
  disabled: 1, checked: 2, selected: 4, expanded: 8, pressed: 16, mixed: 32, readonly: 64, invalid: 128,
  current: 256, struck: 512, broken: 1024, transparent: 2048, focused: 4096, covered: 8192,
  inline: 1 << 14, heading: 1 << 15, click: 1 << 16, maybeClick: 1 << 17, doubleClick: 1 << 18, hover: 1 << 19,
  keys: 1 << 20, context: 1 << 21,
};

/** @param {string | null | undefined} text */
export const squeeze = (text) => (text ? text.replaceAll("\u200b", "").replace(/\s+/g, " ").trim() : "");

/** @param {any} element */
export function roleOf(element) {
  const given = element.getAttribute("role")?.trim().split(" ")[0];
  const tag = element.localName;
  if (given && given !== "none" && given !== "presentation") return given;
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "";
  if (tag === "input") return INPUT_ROLES[element.type] ?? (element.list ? "combobox" : "textbox");
  if (tag === "select") return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return "textbox";
  return given && tag !== "button" ? "" : (TAG_ROLES[tag] ?? "");
}

/** The text of a label, without that of the control inside it. @param {Node} node @param {Element} control */
function labelText(node, control) {
  if (node instanceof Text) return node.data;
  if (node === control || !(node instanceof Element) || node.ariaHidden === "true") return "";
  let text = node.ariaLabel ?? node.getAttribute("alt") ?? "";
  if (text) return ` ${text} `;
  for (const child of node.childNodes) {
    const display = child instanceof Element ? real.styleOf(child).display : "inline";
    if (display === "none") continue;
    text += display === "inline" ? labelText(child, control) : ` ${labelText(child, control)} `;
  }
  return text;
}

/** The name that the author gave outright, if any. @param {any} element */
export function givenName(element) {
  const joined = (/** @type {Iterable<Element>} */ labels) =>
    squeeze([...labels].map((label) => labelText(label, label === element ? label.parentElement : element)).join(" "));
  return (
    joined(element.ariaLabelledByElements ?? []) ||
    squeeze(element.ariaLabel) ||
    (element.localName !== "button" || element.id ? joined(element.labels ?? []) : "") ||
    squeeze(element.getAttribute("alt"))
  );
}

/**
 * A control's text, with what CSS puts before and after it. An icon font's glyph counts only when it is all there is.
 * @param {Element} element
 * @param {string} text
 */
export function decorated(element, text) {
  const [before, after] = ["::before", "::after"].map((pseudo) => {
    const style = real.styleOf(element, pseudo);
    const content = /^"(.*)"$/.exec(style.content)?.[1];
    if (!content || style.display === "none" || (text && /\p{Co}/u.test(content))) return "";
    return style.display === "inline" ? content : ` ${content} `;
  });
  return squeeze(before + text + after);
}

/** The name of last resort. @param {any} element */
export function fallbackName(element) {
  if (element.localName === "input" && INPUT_ROLES[element.type] === "button" && element.type !== "file") {
    return element.value || { submit: "Submit", reset: "Reset" }[/** @type {string} */ (element.type)] || "";
  }
  const placeholder = element.getAttribute("placeholder")?.replace(/[\r\n]/g, "");
  return squeeze(element.getAttribute("title") || placeholder || element.ariaPlaceholder);
}

/** @param {any} element */
export function statesOf(element) {
  let flags = 0;
  if (element.matches(":disabled")) flags |= FLAG.disabled;
  if (element.localName === "input" && element.checked) flags |= FLAG.checked;
  if (element.indeterminate === true) flags |= FLAG.mixed;
  if (element.readOnly === true) flags |= FLAG.readonly;
  if (element.localName === "summary" && element.parentElement.open) flags |= FLAG.expanded;
  for (const name of element.getAttributeNames()) {
    if (!name.startsWith("aria-")) continue;
    const flag = /** @type {Record<string, number>} */ (FLAG)[name.slice(5)];
    const value = element.getAttribute(name);
    if (flag <= FLAG.current && value && value !== "false") flags |= value === "mixed" ? FLAG.mixed : flag;
  }
  return flags;
}

/** @param {any} element @param {string} role */
export function valueOf(element, role) {
  if (element.localName === "select") return [...element.selectedOptions].map((each) => each.label).join(", ");
  if (element.type === "file") return [...element.files].map((file) => file.name).join(", ");
  if (PRESSABLE.has(role)) return "";
  if (element.matches("input, textarea, progress, meter")) return String(element.value);
  return element.ariaValueText ?? element.ariaValueNow ?? "";
}
