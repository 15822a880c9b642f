// The parts of a result that the box and the page share.

const FACET_VALUES = 8;
const FACET_NAMES = { $source: "Source", $path: "Folder" };

const quoted = (text) => `“\u2068${text}\u2069”`; // Isolated, so that its direction does not reorder the sentence.

function summaryOf({ total, approximate, corrections, missing_terms: missing }, typed, isFiltered) {
  const count = `${approximate ? "About " : ""}${total.toLocaleString()} ${total === 1 ? "result" : "results"}.`;
  const none = `No results for ${quoted(typed.trim())}${isFiltered ? " with these filters" : ""}.`;
  const corrected = Object.entries(corrections).map(([word, meant]) => `Searched for ${quoted(meant)}, not ${quoted(word)}.`);
  const absent = total && missing.length ? `Not found: ${missing.map(quoted).join(", ")}.` : "";
  return [total ? count : none, ...corrected, absent].join(" ").trim();
}

function declineButton({ corrections }, decline) {
  const typed = Object.keys(corrections).map(quoted).join(", ");
  return typed && button(`Search for ${typed} instead`, decline, { class: "link" });
}

// `chosen` is a list of `key=value`. A chosen value stays in its list even with no hits, or it could not be cleared.
function facetGroups(facets, chosen, change) {
  return Object.entries(facets).map(([key, counts]) => {
    const own = chosen.filter((choice) => choice.startsWith(`${key}=`)).map((choice) => choice.slice(key.length + 1));
    const count = (value) => (Object.hasOwn(counts, value) ? counts[value] : 0);
    const commonest = (key === "$path" ? topFolders(counts) : Object.keys(counts)).sort((a, b) => count(b) - count(a));
    const labels = [...new Set([...commonest.slice(0, FACET_VALUES), ...own])].map((value) => {
      const choice = `${key}=${value}`;
      const toggle = () => change(own.includes(value) ? chosen.filter((c) => c !== choice) : [...chosen, choice]);
      const box = element("input", { type: "checkbox", checked: own.includes(value), "data-key": choice, change: toggle });
      return element("label", { title: value }, box, element("bdi", {}, value), " ", element("small", {}, count(value).toLocaleString()));
    });
    const name = Object.hasOwn(FACET_NAMES, key) ? FACET_NAMES[key] : key;
    return labels.length > 0 && element("fieldset", {}, element("legend", {}, name), labels);
  });
}

// Those of the highest level at which there is a choice.
function topFolders(counts) {
  const levels = [1, 2, 3].map((depth) => Object.keys(counts).filter((path) => path.split("/").length === depth));
  return levels.find((paths) => paths.length > 1) ?? levels[0];
}

// A file's path is no address, unless it is a built page and `base` is its site.
function webLink(url, base) {
  const isOfTheSite = base && /^\/(?![/\\])|^[^:/\\][^:?#]*\.html?(?:$|[?#])/.test(url ?? "");
  try {
    const link = isOfTheSite ? new URL(url, base) : new URL(url);
    return /^https?:$/.test(link.protocol) ? link.href : null;
  } catch {
    return null;
  }
}

const titleLine = (hit) => line("title", hit.title || hit.doc_id, hit.title_highlights);

function sectionLines(hit, section) {
  const heading = section.section_heading !== hit.title && section.section_heading;
  return [line("heading", heading, section.heading_highlights), line("snippet", section.snippet, section.highlights)];
}

// The whole of a stored document. The chunk at `position` is marked, and can take the focus.
function documentView(chunks, position) {
  const sections = chunks.map((chunk, at) => {
    const isNew = chunk.section_heading && ![chunk.title, chunks[at - 1]?.section_heading].includes(chunk.section_heading);
    const heading = isNew && element("h3", { dir: "auto" }, chunk.section_heading);
    return element("div", at === position ? { class: "found", tabindex: -1 } : {}, heading, blocksOf(chunk.text));
  });
  return element("article", {}, element("h2", { dir: "auto" }, chunks[0].title || chunks[0].doc_id), sections);
}

// A chunk's Markdown has only fences, tables and lists, and lists read well as they are.
function blocksOf(text) {
  return text.split(/^(`{3,}).*\n([^]*?)\n\1$/m).flatMap((part, at) => {
    if (at % 3) return at % 3 === 2 ? element("pre", { dir: "ltr" }, part) : [];
    const blocks = part.split(/\n{2,}/).filter((block) => block.trim());
    return blocks.map((block) => (block.startsWith("| ") ? tableOf(block) : element("p", { dir: "auto" }, block)));
  });
}

function tableOf(block) {
  const rows = block.split("\n").map((row) => row.split(/(?<!\\)\|/).slice(1, -1));
  const hasHeader = rows[1]?.[0]?.trim() === "---";
  const cell = (text, at) => element(hasHeader && !at && text.trim() ? "th" : "td", {}, text.replaceAll("\\|", "|"));
  const shown = rows.map((cells, at) => !(hasHeader && at === 1) && element("tr", {}, cells.map((text) => cell(text, at))));
  return element("table", { dir: "auto", tabindex: 0 }, element("tbody", {}, shown));
}

function showFound(view) {
  const found = view.querySelector(".found");
  found?.focus({ preventScroll: true });
  found?.scrollIntoView({ block: "center" });
}
