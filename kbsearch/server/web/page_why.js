// "Why this hit?", in the words that the reader typed.

const PLACES = { title: "the title", section_heading: "the heading", text: "the text" };

const listed = (parts) => new Intl.ListFormat("en").format(parts);

function reasonsFor(hit, results) {
  if (hit.pinned) return ["It is pinned to this search."];
  const [phrases, words] = [true, false].map((isPhrase) => hit.explanation.filter((part) => part.typed && part.term.startsWith('"') === isPhrase));
  const total = words.reduce((sum, part) => sum + part.contribution, 0);
  const reasons = [...new Set(words.map((part) => part.typed))].map((word) => {
    const own = words.filter((part) => part.typed === word);
    const count = (field) => Math.max(0, ...own.filter((part) => part.field === field).map((part) => part.frequency));
    const places = Object.keys(PLACES).filter(count).map((field) => PLACES[field]);
    if (count("text") > 1) places.push(`${places.pop()} (${count("text")} times)`);
    // The search terms repeat the title and the heading.
    if (count("search_terms") && !count("title") && !count("section_heading")) places.push("a higher heading, a tag or the path");
    const share = own.length < words.length && total && own.reduce((sum, part) => sum + part.contribution, 0) / total;
    const weight = share ? ` It earns ${Math.round(100 * share)}% of the score for words.` : "";
    return `${quoted(word)} is in ${listed(places) || "this section"}.${weight}`;
  });
  const weights = hit.explanation.filter((part) => part.factor);
  const has = (start) => hit.explanation.some((part) => !part.field && part.term.startsWith(start));
  return [
    ...reasons,
    ...new Set(phrases.map((part) => `It has ${quoted(part.typed)} together, in that order.`)),
    has("exact") && "It has an exact name or identifier of your search, which puts it above pages that lack one.",
    hit.vector_rank && `It is number ${hit.vector_rank} by meaning.`,
    results.mode === "hybrid" && hit.keyword_rank && `It is number ${hit.keyword_rank} by words.`,
    hit.partial && "It has only some of your words.",
    ...weights.map((part) => `Its score is multiplied by ${part.factor.toPrecision(2)}: ${part.term}.`),
  ].filter(Boolean);
}

// `explain` repeats the search for this one hit, so that no keystroke pays for explanations.
function whyThisHit(hit, explain) {
  const list = element("ul", { "aria-live": "polite" });
  const say = (reasons) => list.replaceChildren(...reasons.map((reason) => element("li", {}, reason)));
  const toggle = async ({ target }) => {
    if (!target.open) return;
    say(["Asking…"]);
    try {
      const results = await explain();
      const same = results.hits.find((other) => other.doc_id === hit.doc_id && other.source === hit.source);
      say(same ? reasonsFor(same, results) : ["The results have changed. Search again."]);
    } catch (error) {
      say([error.mayPass ? "Search is unavailable right now. Open this again later." : error.message]);
    }
  };
  return element("details", { toggle }, element("summary", {}, "Why this hit?"), list);
}
