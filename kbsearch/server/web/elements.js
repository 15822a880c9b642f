// Text from documents only ever becomes text nodes. Nothing here writes HTML.

function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

const button = (label, click, attributes = {}) => element("button", { type: "button", click, ...attributes }, label);

// The server counts offsets in code points, where JavaScript counts in UTF-16.
function marked(text, highlights = []) {
  const characters = [...text];
  const slice = (start, end) => characters.slice(start, end).join("");
  const parts = highlights.flatMap(([start, end], at) => [
    slice(highlights[at - 1]?.[1] ?? 0, start),
    element("mark", {}, slice(start, end)),
  ]);
  return [...parts, slice(highlights.at(-1)?.[1] ?? 0)];
}

const line = (kind, text, highlights) =>
  text && element("span", { class: `line ${kind}` }, element("bdi", {}, marked(text, highlights)));

// Safari ends a composition before it sends the key that did so, but still marks that key as 229.
const isComposing = (event) => event.isComposing || event.keyCode === 229;

function isSearchShortcut(event) {
  if (isComposing(event) || event.defaultPrevented) return false;
  if (event.ctrlKey || event.metaKey) return event.key?.toLowerCase() === "k" && !event.shiftKey && !event.altKey;
  const [target] = event.composedPath();
  return event.key === "/" && !target.isContentEditable && !target.matches?.("textarea, select, input:not([type=checkbox], [type=radio])");
}

// Android's keyboards compose every word, so a composition is searched too, but only once it pauses.
function onTyping(input, search) {
  let timer;
  const typed = (event) => {
    clearTimeout(timer);
    if (event.isComposing) timer = setTimeout(search, 400);
    else search();
  };
  input.addEventListener("input", typed);
  input.addEventListener("compositionend", typed);
}

// Replaces the children, and leaves the focus on the control that takes the focused one's place.
function refill(parent, children) {
  const key = parent.contains(parent.getRootNode().activeElement) && parent.getRootNode().activeElement.dataset.key;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (key) [...parent.querySelectorAll("[data-key]")].find((control) => control.dataset.key === key)?.focus();
}
