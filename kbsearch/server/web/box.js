// <kb-search kb="docs">: a button that opens the search dialog.

// A module has no currentScript.
const SCRIPT = document.currentScript ?? document.querySelector('script[src*="kb-search.js"]');
const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);

// A constructed sheet needs no exception in a Content-Security-Policy.
const SHEET = new CSSStyleSheet();
SHEET.replaceSync(STYLES);

function magnifier() {
  const svg = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    return made;
  };
  const icon = svg("svg", { viewBox: "0 0 20 20", "aria-hidden": true });
  icon.append(svg("path", { d: "M13 13l5 5M15 8.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0" }));
  return icon;
}

function styledRoot(host) {
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [SHEET];
  return root;
}

const listIn = (text, separator) => (text ?? "").split(separator).map((part) => part.trim()).filter(Boolean);

class SearchBox extends HTMLElement {
  static observedAttributes = ["kb", "filter", "facets", "token", "mode", "placeholder"];
  static #boxes = new Set();
  static #spareRoot;

  #label = element("span");
  #search = new SearchDialog(
    () => this.#settings(),
    (detail) => this.dispatchEvent(new CustomEvent("kb-select", { detail, bubbles: true, cancelable: true })),
  );
  #button = button([magnifier(), this.#label, element("kbd", { "aria-hidden": "true" }, IS_APPLE ? "⌘K" : "Ctrl K")], () => this.open(), {
    class: "opener", part: "button", "aria-haspopup": "dialog", "aria-keyshortcuts": IS_APPLE ? "Meta+K /" : "Control+K /",
  });

  // Before the site's own listeners, since its theme may use the same keys.
  static {
    const onKey = (event) => {
      const boxes = [...SearchBox.#boxes];
      if (!boxes.length || !isSearchShortcut(event)) return;
      event.preventDefault();
      event.stopPropagation();
      const open = boxes.find((box) => box.#search.dialog.open);
      if (open && event.key !== "/") open.#search.dialog.close();
      else (open ?? boxes.find((box) => box.#isShown()) ?? boxes[0]).open();
    };
    addEventListener("keydown", onKey, true);
  }

  constructor() {
    super();
    styledRoot(this).append(this.#button, this.#search.dialog);
  }

  connectedCallback() {
    SearchBox.#boxes.add(this);
    this.attributeChangedCallback();
  }

  disconnectedCallback() {
    SearchBox.#boxes.delete(this);
    this.#search.dialog.close();
  }

  attributeChangedCallback() {
    this.#label.textContent = this.#settings().placeholder;
    if (this.#search.dialog.open) this.#search.search();
  }

  open() {
    const { dialog, input } = this.#search;
    if (dialog.open) return input.focus();
    // Inside a folded menu, the dialog would block the page and not be seen.
    const spareRoot = () => (SearchBox.#spareRoot ??= styledRoot(document.body.appendChild(element("div"))));
    (this.#isShown() ? this.shadowRoot : spareRoot()).append(dialog);
    const scheme = this.getAttribute("theme") ?? getComputedStyle(this).colorScheme;
    dialog.style.colorScheme = ["light", "dark"].includes(scheme) ? scheme : "light dark";
    this.#search.open();
  }

  #isShown() {
    return this.#button.getClientRects().length > 0;
  }

  #settings() {
    const given = (name) => this.getAttribute(name);
    const filter = given("filter")?.trim();
    return {
      kb: given("kb") ?? "",
      token: given("token"),
      mode: given("mode"),
      server: given("server") ? new URL(given("server").replace(/\/?$/, "/"), location.href) : (SCRIPT?.src ?? location.origin),
      baseUrl: new URL((given("base-url") ?? "").replace(/\/?$/, "/"), location.href),
      filters: filter?.startsWith("{") ? [filter] : listIn(filter, ";"),
      facets: listIn(given("facets"), ","),
      placeholder: given("placeholder") ?? "Search",
    };
  }
}

if (!customElements.get("kb-search")) customElements.define("kb-search", SearchBox);
