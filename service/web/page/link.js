// The page's line to the service: the token, commands that are done once, and the live view.

import { sleep } from "./dom.js";

// A Pi's Wi-Fi saves power, and now and then takes two seconds to answer.
const SLOW_MS = 1500;
const SILENT_MS = 5000;
const COMMAND_MS = 30000;
const RETRY_MS = 400;
const RETRYING_MS = 4000; // after this, the user may no longer want it done
const STOP_AGAIN_MS = 1500; // which leaves the browser some of its six connections
const STOPPING_MS = 30000;

export class Refusal extends Error {
  constructor(status, answer) {
    super(answer.detail);
    Object.assign(this, { status, answer });
  }
}

// Each tab has its own. Only one that has worked is stored, so an old link harms no other tab.
let token = localStorage.getItem("token") ?? "";

export function useToken(tokenOrLink) {
  const inLink = new URLSearchParams(tokenOrLink.split("#")[1]).get("token");
  token = (inLink ?? tokenOrLink).replace(/[^!-~]/g, "");
}

function takeTokenFromLink() {
  if (!location.hash.includes("token=")) return;
  useToken(location.hash);
  history.replaceState(null, "", location.pathname);
}
takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);

// Safari has AbortSignal.timeout only from version 16.
export function within(ms) {
  const cut = new AbortController();
  setTimeout(() => cut.abort(), ms);
  return cut.signal;
}

export async function call(path, { method = "GET", body, headers = {}, signal = within(COMMAND_MS) } = {}) {
  const answer = await fetch(`/api${path}`, {
    method,
    signal,
    body: body && JSON.stringify(body),
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...headers },
  }).catch(() => {
    throw new Error("The robot did not answer.");
  });
  if (answer.ok) return answer;
  throw new Refusal(answer.status, await answer.json().catch(() => ({ detail: answer.statusText })));
}

export const read = async (path, options) => (await call(path, options)).json();

let stops = 0;
let clockAhead = 0; // the robot's, in seconds. A view's delay can only make a command seem older.

// If the answer is lost it is sent again under the same key, unless Stop has been pressed since.
export async function command(name, body) {
  const [stopsBefore, began] = [stops, performance.now()];
  const headers = {
    "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-"),
    "Given-At": clockAhead + began / 1000,
  };
  do {
    try {
      return await read(`/${name}`, { method: "POST", body, headers });
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    await sleep(RETRY_MS);
  } while (stops === stopsBefore && performance.now() - began < RETRYING_MS);
  throw new Error("The robot did not answer, and may not have had that command.");
}

// It is sent again and again, without giving up on the earlier ones. `late` is told of each failure.
export async function stop(late) {
  stops += 1;
  const began = performance.now();
  let deliver;
  const delivered = new Promise((resolve) => (deliver = resolve));
  do {
    call("/stop", { method: "POST", signal: within(SILENT_MS) }).then(deliver, (error) => error.status === 401 && late());
    if (await Promise.race([delivered, sleep(STOP_AGAIN_MS)])) return true;
    late();
  } while (performance.now() - began < STOPPING_MS);
  return false;
}

// Calls `show` with each view, `doubt` when one is late, and `lose` when they have stopped.
export async function watch(show, doubt, lose) {
  let cut = new AbortController();
  // A phone that has slept must not wake to old values, nor a hidden tab keep a connection.
  document.addEventListener("visibilitychange", () => {
    cut.abort();
    lose(null);
  });
  addEventListener("offline", () => cut.abort());
  for (; ; await sleep(RETRY_MS)) {
    if (document.hidden) continue;
    cut = new AbortController();
    let timers = [];
    const expectMore = () => {
      timers.forEach(clearTimeout);
      timers = [setTimeout(doubt, SLOW_MS), setTimeout(() => cut.abort(), SILENT_MS)];
    };
    try {
      expectMore();
      const tried = token;
      const answer = await call("/events", { signal: cut.signal });
      localStorage.setItem("token", tried);
      for await (const view of events(answer)) {
        expectMore();
        clockAhead = view.clock_s - performance.now() / 1000;
        show(view);
      }
      lose(null);
    } catch (error) {
      lose(error);
    }
    timers.forEach(clearTimeout);
    cut.abort();
  }
}

// Of several that arrive together, only the newest is live.
async function* events(answer) {
  const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const whole = (rest + piece.value).split("\n\n");
    rest = whole.pop();
    if (whole.length) yield JSON.parse(whole.pop().slice("data: ".length));
  }
}
