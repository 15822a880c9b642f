// Requests to the service, and what to tell a reader when one fails.

const TIMEOUT_MS = 10_000;
const SLOW_MS = 200;
const LONGEST_RETRY_MS = 15_000;
const OUTAGE = "Search is unavailable right now. Trying again…";

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.mayPass = !status || status === 429 || status >= 500;
  }
}

// `parameters` maps each name to a value or a list of values.
function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
}

async function get({ server, token }, path, parameters = {}, signal) {
  if (/[^ -~]/.test(token ?? "")) throw new Refusal("The token was refused.", 401);
  const url = new URL(`${path}?${queryString(parameters)}`, server);
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const signals = [AbortSignal.timeout(TIMEOUT_MS), signal].filter(Boolean);
  const response = await fetch(url, { headers, signal: AbortSignal.any(signals) }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  const status = response?.ok ? 0 : response?.status;
  const messages = {
    400: typeof body?.detail === "string" && body.detail,
    401: token ? "The token was refused." : "This search needs a token.",
    403: "You do not have access to this search.",
    404: typeof body?.detail === "string" && body.detail,
  };
  const refusal = new Refusal(messages[status] || "This search could not be made.", status);
  throw refusal.mayPass ? new Refusal(OUTAGE, status) : refusal;
}

const routeOf = (kb, route) => `api/kb/${encodeURIComponent(kb)}/${route}`;
const searchRoute = (kb, mode) => routeOf(kb, mode === "hybrid" ? "search/embed" : "search");

// Runs one task at a time, so a reply to anything but the latest is never shown. An outage is tried again.
class Latest {
  #controller;

  constructor({ slow, failed }) {
    Object.assign(this, { slow, failed });
  }

  cancel() {
    this.#controller?.abort();
  }

  // Resolves to whether the task's result was shown.
  async run(task, show, pause = 1000) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    const unlessCancelled = (act, ms) => setTimeout(() => signal.aborted || act(), ms);
    const timer = pause === 1000 && unlessCancelled(this.slow, SLOW_MS);
    try {
      const result = await task(signal);
      if (!signal.aborted) show(result);
      return !signal.aborted;
    } catch (error) {
      if (signal.aborted) return false;
      if (!(error instanceof Refusal)) throw error;
      this.failed(error);
      if (error.mayPass) unlessCancelled(() => this.run(task, show, Math.min(2 * pause, LONGEST_RETRY_MS)), pause);
      return false;
    } finally {
      clearTimeout(timer);
    }
  }
}
