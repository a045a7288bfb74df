// Show each view from the robot, or that it is lost, and send what the user presses.

import { blankAccount, showAccount, showHeader } from "./account.js";
import { add, ask, byId, notify, onPress, say, sentence, showingErrors, sleep } from "./dom.js";
import { followInspection } from "./inspection.js";
import { height, inShownUnit, isWithin, parseLength, range, showIn } from "./lengths.js";
import { call, command, stop, useToken, watch, within } from "./link.js";
import { followLists } from "./lists.js";
import { drawPole } from "./pole.js";

const FRAME_MS = 200;
const OLD_FRAME_MS = 2500;
const LEAST_INTERVAL_MM = 50;

let view = null; // null while the robot is lost
let heard = null; // its last height, and when that came
let heightAt = null;
let every = null; // the interval that is in the field, in millimetres

function show(next) {
  const [before, { status, place }] = [view, next];
  view = next;
  heard = { mm: place && status.height_mm, time: Date.now() };
  document.body.classList.remove("slow", "shut-out");
  say("lost", "");
  byId("sign-in").hidden = true;
  byId("simulated").hidden = !view.simulated;
  showAccount(view, before);
  heightAt = drawPole(byId("pole"), place, status.height_mm, view.goal?.height_mm ?? null);
  byId("target").placeholder = place ? range(place.reach_mm) : "";
  if (view.photo_every_mm !== before?.photo_every_mm && (before || view.photo_every_mm)) {
    every = view.photo_every_mm;
    if (document.activeElement !== byId("every")) byId("every").value = every ? `${every} mm` : "";
  }
  if (String(view.events) !== String(before?.events)) {
    byId("events").replaceChildren();
    for (const [, words] of [...view.events].reverse()) add(byId("events"), "li", {}, sentence(words));
  }
  const changes = `${view.inspection.changes} ${view.ending?.ticket}`;
  followInspection(view.inspection.id, before ? changes : "");
  followLists(before ? changes : "");
}

function doubt() {
  if (!view) return;
  document.body.classList.add("slow");
  showHeader("Waiting for the robot", "warning");
}

function lose(error) {
  const isShutOut = error?.status === 401;
  const isCrowded = error?.status === 429;
  const words = isCrowded ? error.message : `${lastHeard()} This page cannot tell what it is doing now, so look at it.`;
  view = heightAt = null;
  document.body.classList.remove("slow");
  document.body.classList.toggle("shut-out", isShutOut);
  byId("sign-in").hidden = !isShutOut;
  showHeader(isShutOut ? "Wrong token" : isCrowded ? "Too many pages" : "Lost the robot", "alarm");
  say("lost", `${words} Trying again…`);
  blankAccount();
  drawPole(byId("pole"), null);
  showFrame(null);
}

function lastHeard() {
  if (!heard) return "No word from the robot.";
  const place = Number.isFinite(heard.mm) ? `, when it was at ${height(heard.mm)}` : "";
  return `The last word from the robot was ${Math.round((Date.now() - heard.time) / 1000)} s ago${place}.`;
}

let frameTimer;

function showFrame(jpeg) {
  const image = byId("camera");
  const old = image.src;
  if (jpeg) image.src = URL.createObjectURL(jpeg);
  image.hidden = !jpeg;
  if (jpeg) URL.revokeObjectURL(old);
  say("camera-note", !jpeg && (view?.camera.trouble ?? "No picture"));
  clearTimeout(frameTimer);
  if (jpeg) frameTimer = setTimeout(() => showFrame(null), OLD_FRAME_MS);
}

// One frame at a time, so that a slow line shows fewer of them and never older ones.
async function playVideo() {
  for (; ; await sleep(FRAME_MS)) {
    if (!view) continue;
    const jpeg = await call("/camera", { signal: within(OLD_FRAME_MS) }).then((it) => it.blob()).catch(() => null);
    if (view && jpeg?.size) showFrame(jpeg);
    else if (byId("camera").hidden) showFrame(null);
  }
}

async function go() {
  const reach = view.place.reach_mm;
  const { mm, unit } = parseLength(byId("target").value, reach);
  showIn(unit);
  if (!isWithin(mm, reach)) throw new Error(`${height(mm)} is out of reach. It can go to ${range(reach)}.`);
  byId("target").blur();
  const goTo = (height_mm) => command("goto", { height_mm, photo_every_mm: every });
  try {
    await goTo(mm);
  } catch (error) {
    const [words, nearest] = [inShownUnit(error.message), error.answer?.nearest_mm];
    if (!nearest) throw new Error(words);
    if (await ask(words, `Go to ${height(nearest)}`)) await goTo(nearest);
  }
}

const press = (id, action) => onPress(byId(id), action);

press("go", go);
for (const name of ["pause", "continue", "down", "unmount"]) press(name, () => command(name));
press("photo", async () => {
  notify("Waiting for a clear view…");
  notify(`Photographed ${range((await command("photo")).shows_mm)}.`);
});
press("mount", async () => {
  await command("mount", { fresh_pack: byId("fresh").checked });
  byId("fresh").checked = false;
});
press("yes", () => command("answer", { id: view.prompt.id, yes: true }));
press("no", () => command("answer", { id: view.prompt.id, yes: false }));

byId("stop").onclick = async () => {
  byId("question").hidden = true;
  notify("Sending Stop…", true);
  const late = () => notify("Stop has not reached the robot. Press its hold button.", true);
  if (await stop(late)) notify("The robot has had your Stop.");
};
byId("every").onchange = showingErrors(() => {
  const typed = byId("every").value.trim();
  const mm = typed ? parseLength(typed).mm : null;
  if (typed && mm < LEAST_INTERVAL_MM) throw new Error(`The least interval is ${LEAST_INTERVAL_MM} mm.`);
  every = mm;
  byId("every").value = mm ? `${mm} mm` : "";
  return command("photo-interval", { photo_every_mm: mm });
});
byId("pole").onclick = ({ clientY }) => {
  if (!heightAt) return;
  const ends = range(view.place.reach_mm).split(/[– ]/);
  const [tapped, unit] = height(heightAt(clientY)).split(" ");
  byId("target").value = `${Math.min(Math.max(tapped, ends[0]), ends[1])} ${unit}`;
};
byId("sign-in").onsubmit = showingErrors(async () => {
  say("token-trouble", "");
  useToken(byId("token").value.trim());
  await call("/status").catch((error) => say("token-trouble", error.status === 401 ? "That is not this robot's token." : error.message));
});
addEventListener("scroll", () => document.body.classList.toggle("scrolled", scrollY > 40));

// Browsers offer a wake lock only over HTTPS, or on the robot itself.
async function stayAwake() {
  byId("awake").hidden = Boolean(await navigator.wakeLock?.request("screen").catch(() => null));
}
document.addEventListener("visibilitychange", stayAwake);

stayAwake();
watch(show, doubt, lose);
playVideo();
