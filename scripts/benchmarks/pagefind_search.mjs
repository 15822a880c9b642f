// Runs Pagefind's own browser code on the index in a folder. Queries come on stdin, and pages go to stdout, as JSON.
import { copyFileSync, readFileSync } from "node:fs";

const folder = process.argv[2];
globalThis.fetch = async (address) => new Response(readFileSync(String(address).split("?")[0]));
copyFileSync(`${folder}/pagefind.js`, `${folder}/pagefind.mjs`);
const pagefind = await import(`${folder}/pagefind.mjs`);
await pagefind.options({ basePath: `${folder}/`, baseUrl: "/" });

const answers = [];
for (const query of JSON.parse(readFileSync(0, "utf8"))) {
  const { results } = await pagefind.search(query);
  const pages = await Promise.all(results.slice(0, 10).map((result) => result.data()));
  answers.push(pages.map((page) => page.raw_url.slice(1)));
}
console.log(JSON.stringify(answers));
