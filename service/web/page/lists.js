// The lists of past flights and inspections.

import { add, ask, byId, notify, onPress, sentence } from "./dom.js";
import { deleteInspection, download, fileName, openInspection } from "./inspection.js";
import { read } from "./link.js";

const known = {}; // for each list, the count of changes that it shows

function addFlight(row, { id, pole, ended, end }) {
  const ending = end ? sentence(end.reason.split("\n")[0]) : "Under way, or cut off.";
  add(row, "span", {}, [pole, ended, ending].filter(Boolean).join("\n"));
  onPress(add(row, "button", {}, "Report"), () => {
    notify("Making the report…");
    return download(`/flights/${id}/report.html`, fileName(pole, ended, "flight.html"));
  });
}

function addInspection(row, { id, name, started, photos, kept, trouble }) {
  const title = trouble ? id : name || "Unnamed pole";
  add(row, "span", {}, trouble ?? `${title}\n${started}\n${photos} photos, ${kept ? "saved" : "not saved"}`);
  if (!trouble) {
    onPress(add(row, "button", {}, "Open"), () => {
      openInspection(id);
      byId("inspection").scrollIntoView();
    });
  }
  onPress(add(row, "button", {}, "Delete"), async () => {
    if (!(await ask(`Delete this inspection for good, with its pictures and notes?\n${title} ${started ?? ""}`, "Delete it"))) return;
    await deleteInspection(id);
  });
}

// Called with every view, so a request that is lost is soon made again.
export function followLists(changes) {
  for (const [list, addRow] of [["flights", addFlight], ["inspections", addInspection]]) {
    if (!byId(`${list}-card`).open) delete known[list];
    else if (known[list] !== changes) fill(list, addRow, (known[list] = changes)).catch(() => delete known[list]);
  }
}

async function fill(list, addRow, changes) {
  const things = await read(`/${list}`);
  if (known[list] !== changes) return;
  byId(list).replaceChildren();
  if (!things.length) add(byId(list), "li", {}, "There has been none.");
  for (const thing of things) addRow(add(byId(list), "li"), thing);
}
