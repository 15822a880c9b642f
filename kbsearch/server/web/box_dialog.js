// The dialog of <kb-search>: a combobox over the results.

const BOX_HITS = 8;
const MOST_BOX_HITS = 96;
const BOX_SECTIONS = 3;

class SearchDialog {
  #chosen = [];
  #declined = null;
  #options = [];
  #active = -1;
  #asked = null;
  #shownFor = null;
  #searching = Promise.resolve(true);
  #latest = new Latest({ slow: () => this.#say("Searching…", "busy"), failed: (error) => this.#fail(error) });

  // `settings` gives the element's attributes as they are at that moment.
  constructor(settings, announce) {
    Object.assign(this, { settings, announce });
    this.input = element("input", {
      type: "text", role: "combobox", dir: "auto", maxlength: 1000, enterkeyhint: "go", autofocus: true,
      autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false",
      "aria-autocomplete": "list", "aria-expanded": "false", "aria-controls": "results",
      keydown: (event) => this.#onKey(event),
    });
    onTyping(this.input, () => this.input.value !== this.#asked && this.search());
    this.status = element("span", { role: "status" });
    this.actions = element("span");
    this.facets = element("div", { class: "facets" });
    this.list = element("div", { id: "results", role: "listbox", "aria-label": "Results", hidden: true });
    this.reader = element("div", { class: "reader", tabindex: 0, role: "region", "aria-label": "Document", hidden: true });
    const bar = element("div", { class: "bar" }, magnifier(), this.input, button("Close", () => this.dialog.close()));
    const note = element("p", { class: "note", dir: "auto" }, this.status, " ", this.actions);
    this.dialog = element("dialog", { part: "dialog" }, bar, note, this.facets, this.list, this.reader);
    this.dialog.addEventListener("mousedown", (event) => event.target === this.dialog && this.dialog.close());
    this.dialog.addEventListener("close", () => this.#latest.cancel());
    // A site's own shortcuts cannot see that the focus is in a field, and would take its letters.
    for (const kind of ["keydown", "keypress", "keyup"]) this.dialog.addEventListener(kind, (e) => e.stopPropagation());
  }

  open() {
    const { placeholder } = this.settings();
    this.input.placeholder = this.input.ariaLabel = this.dialog.ariaLabel = placeholder;
    this.dialog.showModal();
    this.input.select();
    this.search();
  }

  search(size = BOX_HITS) {
    const [settings, q] = [this.settings(), (this.#asked = this.input.value)];
    if (!q.trim()) {
      this.#latest.cancel();
      this.#shownFor = null;
      this.#fill([]);
      refill(this.facets, []);
      return this.#say("Type to search.");
    }
    const parameters = {
      q, prefix: true, size, sections: BOX_SECTIONS, filter: settings.filters,
      facet: settings.facets, choose: this.#chosen, correct: q === this.#declined ? false : null,
    };
    this.list.ariaBusy = "true";
    const ask = (signal) => get(settings, searchRoute(settings.kb, settings.mode), parameters, signal);
    this.#searching = this.#latest.run(ask, (results) => this.#show(results, q, size));
  }

  #show(results, q, size) {
    const decline = () => {
      this.#declined = q;
      this.input.focus();
      this.search();
    };
    const choose = (chosen) => {
      this.#chosen = chosen;
      this.search();
    };
    const more = () => {
      this.input.focus();
      this.search(size + BOX_HITS);
    };
    const [hasMore, seen] = [results.total > size && size < MOST_BOX_HITS, size > BOX_HITS ? this.#options.length : 0];
    this.#shownFor = q;
    this.#say(summaryOf(results, q, this.#chosen.length), "", declineButton(results, decline), hasMore && button("Show more", more, { class: "link" }));
    refill(this.facets, facetGroups(results.facets, this.#chosen, choose));
    this.#fill(results.hits);
    if (seen) this.#moveTo(Math.min(seen, this.#options.length - 1));
  }

  #fail(error) {
    const isOld = this.#options.length && this.#shownFor !== this.#asked;
    this.list.ariaBusy = "false";
    this.#say(error.message + (isOld ? ` The results below are for ${quoted(this.#shownFor)}.` : ""), "failed");
  }

  #say(text, state = "", ...actions) {
    if (this.status.textContent !== text) this.status.textContent = text;
    this.dialog.dataset.state = state;
    refill(this.actions, actions);
  }

  #fill(hits) {
    this.#options = [];
    const groups = hits.map((hit, at) => {
      const title = element("div", { id: `page-${at}`, role: "presentation" }, titleLine(hit));
      const options = (hit.sections.length ? hit.sections : [hit]).map((section) => this.#option(hit, section));
      return element("div", { role: "group", "aria-labelledby": title.id }, title, options);
    });
    this.list.replaceChildren(...groups);
    this.list.ariaBusy = "false";
    this.#showList();
    this.list.scrollTop = 0;
    this.#activate(0);
  }

  #showList(isShown = true) {
    this.list.hidden = !isShown || !this.#options.length;
    this.facets.hidden = !isShown;
    this.reader.hidden = isShown;
    this.input.ariaExpanded = String(!this.list.hidden);
  }

  #option(hit, section) {
    const [at, href] = [this.#options.length, webLink(section.url, this.settings().baseUrl)];
    const lines = sectionLines(hit, section).filter(Boolean);
    const option = element("a", { id: `option-${at}`, role: "option", href, tabindex: -1 }, lines.length ? lines : titleLine(hit));
    option.addEventListener("mousemove", () => this.#active !== at && this.#activate(at));
    option.addEventListener("click", (event) => {
      if (href && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
      if (!this.announce({ hit, section, url: href })) event.preventDefault();
      else if (!href) return this.#read(hit, section);
      this.dialog.close();
    });
    this.#options.push(option);
    return option;
  }

  #read(hit, section) {
    const settings = this.settings();
    const ask = (signal) => get(settings, routeOf(settings.kb, "document"), { doc_id: hit.doc_id, source: hit.source }, signal);
    const back = () => {
      this.input.focus();
      this.search();
    };
    this.#latest.run(ask, (chunks) => {
      this.reader.replaceChildren(documentView(chunks, section.position));
      this.#showList(false);
      this.#say("", "", button("Back to the results", back, { class: "link" }));
      showFound(this.reader);
    });
  }

  #activate(at) {
    this.#options.forEach((option, own) => (option.ariaSelected = String(own === at)));
    this.#active = at;
    if (this.#options[at]) this.input.setAttribute("aria-activedescendant", this.#options[at].id);
    else this.input.removeAttribute("aria-activedescendant");
  }

  // A page's first option brings the page's title into view with it.
  #moveTo(at) {
    const option = this.#options[at];
    this.#activate(at);
    (option && option === option.parentNode.children[1] ? option.parentNode : option)?.scrollIntoView({ block: "nearest" });
  }

  async #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (isComposing(event) || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step && !this.list.hidden) {
      this.#moveTo((this.#active + step + this.#options.length) % this.#options.length);
    } else if (!step) {
      // A quick typist presses Enter before the last reply has come.
      await this.#searching;
      const option = this.#shownFor === this.input.value && !this.list.hidden && this.#options[this.#active];
      if (option?.href && (event.ctrlKey || event.metaKey)) window.open(option.href, "_blank", "noopener");
      else if (option) option.click();
    }
  }
}
