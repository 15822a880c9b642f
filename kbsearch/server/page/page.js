// Text from documents only ever becomes text nodes. Nothing here writes HTML.

const PAGE_SIZE = 10;
const FACET_KEYS = 4;
const FACET_VALUES = 8;

const $ = (id) => document.getElementById(id);
const filters = new Set();
let facetKeys = [];
let hits = [];
let pending;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function get(path, signal) {
  const headers = $("token").value ? { authorization: `Bearer ${$("token").value}` } : {};
  const response = await fetch(path, { headers, signal });
  const body = await response.json();
  if (response.status === 401) $("token").hidden = false;
  if (!response.ok) throw new Error(response.status === 401 ? "Enter the token." : body.detail[0].msg ?? body.detail);
  return body;
}

async function search(offset = 0) {
  pending?.abort();
  pending = new AbortController();
  const [kb, q, mode] = [$("kb").value, $("q").value, $("form").mode.value];
  history.replaceState(null, "", `?${new URLSearchParams({ kb, q, mode })}`);
  if (!kb || !q.trim()) return show({ hits: [], facets: {}, total: 0 }, kb ? "" : "There are no knowledge bases.");
  const parameters = new URLSearchParams({ q, offset, size: PAGE_SIZE, explain: true });
  filters.forEach((filter) => parameters.append("filter", filter));
  facetKeys.forEach((key) => parameters.append("facet", key));
  try {
    const route = mode === "hybrid" ? "search/embed" : "search";
    const results = await get(`api/kb/${encodeURIComponent(kb)}/${route}?${parameters}`, pending.signal);
    show({ ...results, hits: [...hits.slice(0, offset), ...results.hits] }, summary(results));
    if (learnFacetKeys(results.hits)) await search(offset);
  } catch (error) {
    if (error.name !== "AbortError") show({ hits: [], facets: {}, total: 0 }, error.message);
  }
}

// Nothing declares which keys make good facets, so the page takes those whose short values differ among the hits.
function learnFacetKeys(found) {
  const keys = new Set(found.flatMap((hit) => Object.keys(hit.metadata)));
  const useful = [...keys].filter((key) => {
    const values = found.flatMap((hit) => hit.metadata[key] ?? []);
    const areLabels = values.every((value) => typeof value === "string" && /^[^/].{0,39}$/.test(value));
    return areLabels && new Set(values).size > 1 && !/[<>=]/.test(key);
  });
  const known = facetKeys.length;
  facetKeys = [...new Set([...facetKeys, ...useful])].slice(0, FACET_KEYS);
  return facetKeys.length > known;
}

function summary({ total, approximate, corrections, missing_terms }) {
  const count = `${approximate ? "About " : ""}${total.toLocaleString()} ${total === 1 ? "page" : "pages"}.`;
  const corrected = Object.entries(corrections).map(([typed, meant]) => `Searched for “${meant}” instead of “${typed}”.`);
  const missing = missing_terms.length ? [`Not found: ${missing_terms.join(", ")}.`] : [];
  return [count, ...corrected, ...missing].join(" ");
}

function show(results, status) {
  hits = results.hits;
  const largest = Math.max(...hits.flatMap((hit) => [...contributions(hit).values()]));
  const focused = document.activeElement.dataset.filter;
  $("status").textContent = status;
  $("hits").replaceChildren(...hits.map((hit) => hitItem(hit, largest, results.mode)));
  $("more").hidden = hits.length >= results.total;
  $("facets").replaceChildren(...Object.entries(results.facets).flatMap(([key, counts]) => facet(key, counts)));
  [...$("facets").querySelectorAll("input")].find((box) => box.dataset.filter === focused)?.focus();
}

function hitItem(hit, largest, mode) {
  const name = [...new Set([hit.title || hit.doc_id, hit.section_heading])].filter(Boolean).join(" › ");
  const heading = /^https?:\/\//i.test(hit.url ?? "") ? element("a", { href: hit.url, tabIndex: -1 }, name) : name;
  const address = element("p", { className: "address" }, hit.url ?? hit.doc_id);
  const text = element("div", {}, element("h2", {}, heading), address, element("p", {}, ...snippet(hit)));
  return element("li", { tabIndex: 0 }, text, why(hit, largest, mode));
}

function snippet({ snippet, highlights }) {
  const characters = [...snippet]; // Offsets count code points.
  const slice = (start, end) => characters.slice(start, end).join("");
  const marked = highlights.flatMap(([start, end], at) => [
    slice(highlights[at - 1]?.[1] ?? 0, start),
    element("mark", {}, slice(start, end)),
  ]);
  return [...marked, slice(highlights.at(-1)?.[1] ?? 0)];
}

const isBonus = (part) => !part.field && !part.term.startsWith("meaning");

// One bar for each word: a stem joins the word that it begins, and phrases are summed.
function contributions({ explanation }) {
  const parts = explanation.filter((part) => !isBonus(part));
  const words = parts.filter((part) => part.field === "words").map((part) => part.term);
  const sums = new Map();
  for (const { term, field, contribution } of parts) {
    const word = words.find((whole) => whole.startsWith(term.replace(/i$/, ""))) ?? term;
    const label = !field ? "meaning" : term.startsWith('"') ? "phrases" : word;
    sums.set(label, (sums.get(label) ?? 0) + contribution);
  }
  return new Map([...sums].sort((a, b) => b[1] - a[1]));
}

function why(hit, largest, mode) {
  const bars = [...contributions(hit)].flatMap(([label, value]) => {
    const bar = element("div", { className: "bar", title: value.toPrecision(3) });
    bar.style.width = `${(100 * value) / largest}%`;
    return [element("span", { title: label }, label), bar];
  });
  const notes = [
    hit.explanation.some((part) => isBonus(part) && part.term.startsWith("exact")) && "holds the exact term",
    hit.partial && "partial match",
    mode === "hybrid" && `keyword ${hit.keyword_rank ?? "–"} · vector ${hit.vector_rank ?? "–"}`,
  ].filter(Boolean);
  return element("div", { className: "why" }, ...bars, ...notes.map((note) => element("span", { className: "note" }, note)));
}

function facet(key, counts) {
  // A chosen value stays in the list even with no hits, or it could not be cleared.
  const chosen = [...filters].filter((filter) => filter.startsWith(`${key}=`)).map((filter) => filter.slice(key.length + 1));
  const values = new Set([...chosen, ...Object.keys(counts).slice(0, FACET_VALUES)]);
  const labels = [...values].map((value) => {
    const filter = `${key}=${value}`;
    const box = element("input", { type: "checkbox", checked: filters.has(filter) });
    box.dataset.filter = filter;
    box.onchange = () => {
      filters.delete(filter) || filters.add(filter);
      search();
    };
    return element("label", { title: value }, box, ` ${value} (${counts[value] ?? 0})`);
  });
  return labels.length ? [element("h3", {}, key), ...labels] : [];
}

function onKey(event) {
  const stops = [$("q"), ...$("hits").children];
  const at = stops.indexOf(document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && at >= 0) stops[at + step]?.focus();
  else if (event.key === "Enter" && at > 0) stops[at].querySelector("a")?.click();
  else if (["/", "Escape"].includes(event.key) && at !== 0 && event.target !== $("token")) $("q").focus();
  else return;
  event.preventDefault();
}

async function start() {
  const wanted = new URLSearchParams(location.search);
  try {
    const names = await get("api/kb");
    $("kb").replaceChildren(...names.map((name) => new Option(name, name, false, name === wanted.get("kb"))));
    $("q").value ||= wanted.get("q") ?? "";
    $("form").mode.value = wanted.get("mode") ?? "keyword";
    await search();
  } catch (error) {
    $("status").textContent = error.message;
  }
}

let typing;
$("q").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, 80);
};
$("kb").onchange = () => {
  filters.clear();
  facetKeys = [];
  search();
};
$("form").mode.forEach((radio) => (radio.onchange = () => search()));
$("form").onsubmit = (event) => event.preventDefault();
$("more").onclick = () => search(hits.length);
$("token").onchange = start;
document.onkeydown = onKey;
start();
