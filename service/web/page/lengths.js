// Lengths as people type them. Heights are shown in the unit that was last typed.

const UNITS = {
  m: { mm: 1000, digits: 2, names: /^(m|met(re|er)s?)$/ },
  cm: { mm: 10, digits: 0, names: /^(cm|centimet(re|er)s?)$/ },
  mm: { mm: 1, digits: 0, names: /^(mm|millimet(re|er)s?)$/ },
  ft: { mm: 304.8, digits: 1, names: /^(ft|foot|feet|['’′])$/ },
  in: { mm: 25.4, digits: 0, names: /^(in|inch(es)?|["”″])$/ },
};
const LEAST_BARE_MM = 50; // a smaller number with no unit is in metres

let shownIn = "m";

export function showIn(unit) {
  shownIn = unit;
}

function figure(mm, round) {
  const { digits, mm: each } = UNITS[shownIn];
  return (round(Number(((mm / each) * 10 ** digits).toFixed(6))) / 10 ** digits).toFixed(digits);
}

export const height = (mm) => `${figure(mm, Math.round)} ${shownIn}`;
// Rounded inward, so that both ends can be typed.
export const range = ([low, high]) => `${figure(low, Math.ceil)}–${figure(high, Math.floor)} ${shownIn}`;
export const inShownUnit = (words) => words.replace(/(\d+) mm/g, (_, mm) => height(Number(mm)));

// Returns millimetres and the unit. `reach` settles the unit of a bare number, where it can.
export function parseLength(text, reach = null) {
  const typed = text.normalize("NFKC").toLowerCase().trim().replace(/(\d)\s(?=\d{3}\b)/g, "$1");
  const [, digits, name] = typed.match(/^(\d+[.,]?\d*|[.,]\d+)\s*(\D*)$/) ?? [];
  let unit = Object.keys(UNITS).find((key) => UNITS[key].names.test(name));
  if (!digits || (name && !unit)) throw new Error("Type a length, such as 1.2 m or 300 mm.");
  const hasThousands = unit === "mm" && /^\d{1,2}[.,]\d{3}$/.test(digits);
  const number = Number(digits.replace(/[.,]/, hasThousands ? "" : "."));
  if (!unit && number >= LEAST_BARE_MM) {
    const fitting = ["cm", "mm"].filter((key) => reach && isWithin(number * UNITS[key].mm, reach));
    if (fitting.length > 1) throw new Error(`${number} could be cm or mm. Add the unit, or type metres.`);
    unit = fitting[0] ?? "mm";
  }
  unit ??= "m";
  return { mm: Math.round(number * UNITS[unit].mm), unit };
}

export const isWithin = (mm, [low, high]) => low <= mm && mm <= high;
