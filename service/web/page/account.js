// The robot's account in words, and the buttons that go with it. Nothing here is worked out afresh.

import { byId, reveal, say, sentence, settle, write } from "./dom.js";
import { height } from "./lengths.js";

const SHORT_HOLD_S = 60;
const CONTROLS = ["go", "pause", "photo", "down"];
const AT_REST = {
  holding: "Holding",
  down: "Down",
  idle: "Off the pole",
  unknown: "Place unknown",
  fell: "Fallen",
};

const isHalfMounted = (status) => status.phase === "mounting" && !status.running;

function headline({ status, activity, goal, paused, pausing, turned_back }) {
  if (activity === "mounting") return "Mounting";
  if (activity === "unmounting") return "Unmounting";
  if (paused) return "Paused";
  if (goal?.height_mm === null && turned_back) return "Coming down by itself";
  if (pausing) return "Pausing when it is safe";
  if (goal) return goal.height_mm === null ? "Coming down" : `Going to ${height(goal.height_mm)}`;
  if (status.running) return `In use by ${status.command}`;
  if (isHalfMounted(status)) return "On the pole, not mounted";
  if (status.state === "holding" && !status.can_come_down) return "Stuck";
  if (status.state === "holding" && status.open_gripper) return "Hanging by one gripper";
  return AT_REST[status.state];
}

// Why the last task fell short. After a restart, only the robot's record knows.
function shortfall({ status, ending, turned_back }) {
  const last = ending?.result ?? status;
  if (status.running || !last.outcome || last.outcome === "reached") {
    return turned_back && `It turned back: ${turned_back}`;
  }
  if (status.advice.includes(last.reason)) return "";
  return last.code === "refused" ? `Refused. ${sentence(last.reason)}` : last.reason;
}

export function showHeader(words, level = "", fault = "") {
  write("state", words);
  say("fault", fault);
  document.querySelector("header").dataset.level = level;
}

export function showAccount(view, before) {
  const { status } = view;
  const unproved = !status.running && status.unproved_grippers?.join(" and ");
  const doubt = unproved ? `The grip of ${unproved} is not proved. ` : "";
  const jaw = status.open_gripper ? `${status.open_gripper} is open. ` : doubt;
  const advice = sentence(view.paused ? "Both grippers hold." : jaw + status.advice);
  const [trouble, ending] = [view.trouble ?? view.inspection.trouble, shortfall(view)].map((it) => it && sentence(it));
  const isLate = !status.running && status.hold_s < SHORT_HOLD_S;
  const isUrgent = status.next_step === "fetch" || status.state === "fell" || isHalfMounted(status) || isLate;
  const warning = ending || (!status.running && jaw && advice) || view.camera.trouble;
  const alarm = trouble || (isUrgent && advice);
  showHeader(headline(view), alarm ? "alarm" : warning ? "warning" : "", alarm || warning);
  say("trouble", trouble);
  say("ending", ending);
  write("advice", advice);
  byId("advice").className = isUrgent ? "alarm" : "";
  byId("account").hidden = false;
  showFigures(view);
  showPrompt(view.prompt, before?.prompt);
  showButtons(view);
}

export function blankAccount() {
  for (const id of ["trouble", "ending"]) say(id, "");
  byId("account").hidden = true;
  showFigures({ status: {} });
  showPrompt(null);
  for (const id of CONTROLS) byId(id).disabled = true;
}

function showFigures({ status, place, battery_s, jaw_heat }) {
  const hold = place ? (status.hold_s ?? null) : null;
  write("height", place && "height_mm" in status ? height(status.height_mm) : "–");
  write("doubt", place ? `± ${place.doubt_mm.toFixed(0)} mm` : "");
  write("hold", hold === null ? "–" : `${Math.floor(hold / 60)}:${String(hold % 60).padStart(2, "0")}`);
  byId("hold").classList.toggle("short", hold !== null && hold < SHORT_HOLD_S);
  const minutes = Math.max(0, Math.round(battery_s / 60));
  say("reserves", Number.isFinite(battery_s) && `Battery ${minutes} min. Jaw heat ${Math.round(100 * jaw_heat)}%.`);
}

function showPrompt(prompt, before) {
  byId("prompt").hidden = !prompt;
  if (!prompt || prompt.id === before?.id) return;
  write("prompt-words", sentence(prompt.words).replace("?.", "?"));
  write("yes", prompt.opens_jaws ? "Open the jaws" : "Done");
  byId("yes").className = prompt.opens_jaws ? "danger" : "strong";
  for (const id of ["yes", "no"]) settle(byId(id));
  scrollTo(0, 0);
}

function showButtons({ status, activity, place, goal, paused, pausing, camera }) {
  const step = activity === "waiting" && status.next_step;
  const enabled = {
    go: place && !status.moving && status.can_come_down,
    pause: goal && !paused && !pausing,
    photo: place && camera.live,
    down: place && status.state !== "down" && activity !== "lent" && goal?.height_mm !== null,
  };
  for (const id of CONTROLS) byId(id).disabled = !enabled[id];
  byId("down").className = step === "down" ? "strong" : "";
  byId("unmount").className = step === "climb" ? "" : "strong";
  reveal("mount", step === "mount");
  reveal("fresh-row", step === "mount");
  reveal("unmount", ["climb", "unmount", "fetch"].includes(step));
  reveal("continue", paused || pausing);
}
