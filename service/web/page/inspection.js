// The inspection that is open: that of the present mounting, unless another has been chosen.

import { add, ask, byId, onPress, reveal, write } from "./dom.js";
import { draftOf, dropDraft, keepDraft, sendDrafts } from "./drafts.js";
import { height, range } from "./lengths.js";
import { call, read } from "./link.js";

const FIELDS = ["name", "notes"];
const SENDING_MS = 1500;

let present = null;
let chosen = null;
let shown = null;
let known = null; // the count of changes that is shown
let loading = false;
let stripOf = "";
const before = {}; // each field as it was before the last key
const pictures = new Map();

export const pathOf = (id) => `/inspections/${encodeURIComponent(id)}`;
export const fileName = (...parts) => parts.filter(Boolean).join(" ").replace(/[^\p{L}\p{N}.+-]+/gu, "-");

function saveAs(href, name) {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

// A report is saved as a file: it needs the token, and is meant to be handed on.
export async function download(path, name) {
  const href = URL.createObjectURL(await (await call(path)).blob());
  saveAs(href, name);
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function openInspection(id) {
  [chosen, known] = [id, null];
}

// It is closed first, so that nothing is typed into it meanwhile.
export async function deleteInspection(id) {
  if (shown?.id === id) byId("inspection").hidden = true;
  await call(pathOf(id), { method: "DELETE" }).finally(() => (known = null));
  dropDraft(id);
}

// Called with every view, so a request that is lost is soon made again.
export async function followInspection(id, changes) {
  if (id && id !== present) openInspection(id);
  present = id ?? present;
  if (loading || known === changes) return;
  [loading, known] = [true, changes];
  try {
    await load();
  } catch {
    known = null;
  }
  loading = false;
}

async function load() {
  await sendDrafts();
  const [all, typed] = [await read("/inspections"), FIELDS.map((field) => byId(field).value)];
  const readable = all.filter((each) => !each.trouble);
  const brief = [chosen, present].map((id) => readable.find((each) => each.id === id)).find(Boolean) ?? readable[0];
  const next = brief && { ...brief, ...(await read(pathOf(brief.id))) };
  const wasTypedIn = (number) => next.id === shown?.id && byId(FIELDS[number]).value !== typed[number];
  byId("inspection").hidden = !next;
  if (!next) return;
  FIELDS.forEach((field, number) => {
    before[field] = draftOf(next.id)[field]?.typed ?? (wasTypedIn(number) ? byId(field).value : next[field]);
    if (byId(field).value !== before[field]) byId(field).value = before[field];
  });
  shown = next;
  write("title", `Inspection of ${shown.started}`);
  showKept();
  await showPictures();
}

function showKept() {
  const isUnsent = Object.keys(draftOf(shown.id)).length;
  const kept = shown.kept ? "Saved on the robot." : "Name it or save it, or it may be deleted to make room.";
  write("kept", isUnsent ? "Kept on this phone, until the robot has it." : kept);
  byId("save").hidden = shown.kept;
}

const label = (photo) => (photo.shows_mm ? range(photo.shows_mm) : `From ${height(photo.height_mm)}`);

async function fetchInto(image, path) {
  const answer = await call(path).catch((error) => {
    if (error.status !== 404) throw error;
  });
  URL.revokeObjectURL(image.src);
  if (answer) image.src = URL.createObjectURL(await answer.blob());
  return Boolean(answer);
}

// One at a time, so that the browser always has a connection free for Stop.
async function showPictures() {
  const paths = new Map(shown.photos.map((photo) => [`${pathOf(shown.id)}/photos/${photo.id}.jpg`, photo]));
  for (const [path, item] of pictures) {
    if (paths.has(path)) continue;
    URL.revokeObjectURL(item.querySelector("img").src);
    item.remove();
    pictures.delete(path);
  }
  const face = JSON.stringify([shown.id, shown.seen_mm, shown.obstacles, Object.keys(shown.flights)]);
  if (face !== stripOf) {
    const isSeen = Boolean(shown.seen_mm?.length) && (await fetchInto(byId("strip"), `${pathOf(shown.id)}/strip.png`));
    byId("face").hidden = byId("save-strip").hidden = !isSeen;
    stripOf = face;
  }
  for (const [path, photo] of paths) {
    if (pictures.has(path)) continue;
    if (known === null) return; // another inspection has been chosen
    const image = Object.assign(new Image(), { alt: "" });
    await fetchInto(image, path);
    const button = add(add(byId("photos"), "li"), "button");
    button.append(image, label(photo));
    pictures.set(path, button.parentNode);
    onPress(button, () => enlarge(photo, path, image.src));
  }
}

function enlarge(photo, path, source) {
  write("viewer-words", `${label(photo)}, ± ${photo.doubt_mm.toFixed(0)} mm`);
  byId("large").src = source;
  onPress(byId("save-photo"), () => saveAs(source, fileName(shown.name, `${photo.id}.jpg`)));
  onPress(byId("delete-photo"), async () => {
    if (!(await ask("Delete this photograph for good?", "Delete it"))) return;
    await call(path, { method: "DELETE" });
    reveal("viewer", false);
  });
  reveal("viewer", true);
}

for (const field of FIELDS) {
  byId(field).oninput = () => {
    keepDraft(shown.id, field, byId(field).value, before[field]);
    before[field] = byId(field).value;
    showKept();
  };
}
setInterval(() => sendDrafts().then((sent) => sent.some((it) => it.status === "fulfilled") && (known = null)), SENDING_MS);

onPress(byId("close-photo"), () => reveal("viewer", false));
onPress(byId("save"), () => call(pathOf(shown.id), { method: "PATCH", body: { saved: true } }));
for (const [id, file] of Object.entries({ report: "report.html", table: "table.csv", "save-strip": "strip.png" })) {
  onPress(byId(id), async () => {
    await sendDrafts();
    await download(`${pathOf(shown.id)}/${file}`, fileName(byId("name").value, shown.started, file));
  });
}
