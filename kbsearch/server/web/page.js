// The search page. All that it shows follows from its address, so reload, Back and sharing work.

const PAGE_HITS = 10;
const LAST_PAGE = 1000;

const $ = (id) => document.getElementById(id);
const access = { server: location.href, token: sessionStorage.getItem("kbsearch-token") };
const overviews = new Map();
let names = [];
let shownFor = null;
// Whether the newest entry of the history is a query that is still being typed.
let isTyping = false;

const latest = new Latest({
  slow: () => say("Searching…", "busy"),
  failed: (error) => {
    const isOld = error.mayPass && shownFor && shownFor !== stateNow().q;
    say(error.message + (isOld ? ` The results below are for ${quoted(shownFor)}.` : ""), "failed");
    if (!error.mayPass) show([], []);
    if (error.status === 401) $("login").hidden = false;
  },
});

function stateNow() {
  const given = new URLSearchParams(location.search);
  const single = ["kb", "q", "mode", "correct", "page", "doc", "source", "position"].map((name) => [name, given.get(name)]);
  return { ...Object.fromEntries(single), ...Object.fromEntries(["choose", "filter", "facet"].map((name) => [name, given.getAll(name)])) };
}

const addressWith = (changes) => `?${queryString({ ...stateNow(), kb: $("kb").value || stateNow().kb, ...changes })}`;
const FROM_THE_TOP = { page: null, doc: null, source: null, position: null };

function go(address, { typed = false } = {}) {
  history[typed && isTyping ? "replaceState" : "pushState"](null, "", address);
  isTyping = typed;
  return load();
}

function ownLink(changes, attributes, ...children) {
  const click = async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if ((await go(link.href)) && !stateNow().doc) {
      scrollTo(0, 0);
      $("content").querySelector("h2 a")?.focus();
    }
  };
  const link = element("a", { href: addressWith(changes), click, ...attributes }, ...children);
  return link;
}

function say(text, state = "", action = null) {
  if ($("status").textContent !== text) $("status").textContent = text;
  document.body.dataset.state = state;
  refill($("actions"), [action]);
}

function show(content, facets, q = null) {
  refill($("content"), content);
  refill($("facets"), facets);
  shownFor = q;
}

function load() {
  const state = stateNow();
  if ($("q").value !== (state.q ?? "")) $("q").value = state.q ?? "";
  document.title = [state.doc ?? state.q, "kbsearch"].filter(Boolean).join(" · ");
  return latest.run((signal) => fetchFor(state, signal), (present) => present());
}

// Returns the function that shows what it fetched.
async function fetchFor(state, signal) {
  if (!names.length || (state.kb && !names.includes(state.kb))) {
    names = await get(access, "api/kb", {}, signal);
    $("kb").replaceChildren(...names.map((name) => new Option(name)));
    $("login").hidden = true;
  }
  const kb = ($("kb").value = state.kb ?? names[0] ?? "");
  if (!names.length) throw new Refusal("There are no knowledge bases yet. Make one with “kbsearch ingest”.", 404);
  if (!names.includes(kb)) throw new Refusal(`There is no knowledge base called ${quoted(kb)}. Choose one from the list.`, 404);
  if (!overviews.has(kb)) overviews.set(kb, await get(access, routeOf(kb, "overview"), {}, signal));
  const { has_vectors: hasVectors, facets } = overviews.get(kb);
  $("modes").hidden = !hasVectors;
  $("hybrid").checked = state.mode === "hybrid";
  if (state.doc) {
    const chunks = await get(access, routeOf(kb, "document"), { doc_id: state.doc, source: state.source }, signal);
    return () => showDocument(chunks, state);
  }
  if (!state.q?.trim()) return () => (say("Type to search."), show([], []));
  const page = Math.min(Math.max(parseInt(state.page) || 1, 1), LAST_PAGE);
  const { q, choose, filter, correct } = state;
  const ask = (more, signal) => get(access, searchRoute(kb, hasVectors && state.mode), { q, choose, filter, correct, prefix: true, ...more }, signal);
  const paging = { size: PAGE_HITS, offset: (page - 1) * PAGE_HITS };
  const results = await ask({ ...paging, sections: 3, facet: state.facet.length ? state.facet : facets }, signal);
  return () => showResults(results, state, page, (at) => ask({ size: 1, offset: paging.offset + at, explain: true }));
}

function showDocument(chunks, state) {
  say("", "", state.q && ownLink({ doc: null, source: null, position: null }, { class: "link" }, "Back to the results"));
  show([documentView(chunks, Number(state.position))], []);
  showFound($("content"));
}

function showResults(results, state, page, explain) {
  const decline = () => ($("q").focus(), go(addressWith({ correct: false, page: null })));
  const pages = Math.min(Math.ceil(results.total / PAGE_HITS), LAST_PAGE);
  const paging = element("nav", { "aria-label": "Pages" },
    page > 1 && ownLink({ page: Math.min(page - 1, Math.max(pages, 1)) }, {}, "Previous"),
    element("span", {}, `Page ${page} of ${pages}`),
    page < pages && ownLink({ page: page + 1 }, {}, "Next"),
  );
  const hits = element("ol", {}, results.hits.map((hit, at) => hitItem(hit, () => explain(at))));
  const choose = (chosen) => go(addressWith({ choose: chosen, page: null }));
  say(summaryOf(results, state.q, state.choose.length + state.filter.length), "", declineButton(results, decline));
  show([hits, (pages > 1 || page > 1) && paging], facetGroups(results.facets, state.choose, choose), state.q);
}

function hitItem(hit, explain) {
  const linkTo = (section, ...children) => {
    const href = webLink(section.url);
    const key = { "data-key": JSON.stringify([hit.source, hit.doc_id, section.position, section === hit]) };
    const stored = { doc: hit.doc_id, source: hit.source, position: section.position };
    return href ? element("a", { href, ...key }, ...children) : ownLink(stored, key, ...children);
  };
  const sections = hit.sections.map((section) => [section, sectionLines(hit, section).filter(Boolean)]);
  return element("li", {},
    element("h2", {}, linkTo(hit, titleLine(hit))),
    line("address", webLink(hit.url) ? readable(hit.url) : `${hit.source} › ${hit.doc_id}`),
    sections.map(([section, lines]) => lines.length > 0 && linkTo(section, lines)),
    whyThisHit(hit, explain),
  );
}

function readable(url) {
  const address = url.replace(/^https?:\/\/|#.*/g, "");
  try {
    return decodeURI(address);
  } catch {
    return address;
  }
}

function onKey(event) {
  const stops = [$("q"), ...$("content").querySelectorAll("h2 a")];
  const [at, step] = [stops.indexOf(document.activeElement), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (isSearchShortcut(event)) $("q").focus();
  else if (isComposing(event)) return;
  else if (step && at >= 0) stops[at + step]?.focus();
  else if (event.key === "Enter" && at === 0) stops[1]?.focus();
  else return;
  event.preventDefault();
}

onTyping($("q"), () => {
  const q = $("q").value;
  if (q !== (stateNow().q ?? "")) go(addressWith({ ...FROM_THE_TOP, q, correct: null }), { typed: true });
});
$("kb").onchange = () => go(addressWith({ ...FROM_THE_TOP, mode: null, choose: [], filter: [], facet: [] }));
$("hybrid").onchange = () => go(addressWith({ ...FROM_THE_TOP, mode: $("hybrid").checked ? "hybrid" : null }));
$("form").onsubmit = (event) => event.preventDefault();
$("login").onsubmit = async (event) => {
  event.preventDefault();
  sessionStorage.setItem("kbsearch-token", (access.token = $("token").value.trim()));
  names = [];
  if (await load()) $("q").focus();
};
addEventListener("keydown", onKey);
addEventListener("popstate", () => ((isTyping = false), load()));
load();
