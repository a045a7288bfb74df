// Typing is kept on the phone until the robot has it. The robot merges it with any other phone's.

import { read } from "./link.js";

const PREFIX = "draft ";
const missing = new Set(); // the robot has no such inspection, so it is not asked again

// For each field, what was typed and what it `was` before.
export const draftOf = (id) => JSON.parse(localStorage.getItem(PREFIX + id)) ?? {};

function store(id, draft) {
  if (Object.keys(draft).length) localStorage.setItem(PREFIX + id, JSON.stringify(draft));
  else localStorage.removeItem(PREFIX + id);
}

export function keepDraft(id, field, typed, was) {
  const draft = draftOf(id);
  missing.delete(id);
  store(id, { ...draft, [field]: { typed, was: draft[field]?.was ?? was } });
}

export const dropDraft = (id) => store(id, {});

async function send(id) {
  const sent = Object.entries(draftOf(id));
  const each = (key) => Object.fromEntries(sent.map(([field, text]) => [field, text[key]]));
  const body = { ...each("typed"), was: each("was") };
  await read(`/inspections/${encodeURIComponent(id)}`, { method: "PATCH", body }).catch((error) => {
    if (error.status === 404) missing.add(id);
    throw error;
  });
  const draft = draftOf(id);
  for (const [field, { typed }] of sent) {
    if (draft[field]?.typed === typed) delete draft[field];
    else if (draft[field]) draft[field].was = typed;
  }
  store(id, draft);
}

let sending = Promise.resolve();

// One round at a time. A draft that cannot be sent stays.
export function sendDrafts() {
  const ids = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  return (sending = sending.then(() => Promise.allSettled(ids().filter((id) => !missing.has(id)).map(send))));
}
