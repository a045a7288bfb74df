// Small tools for building the page. Whatever comes from the robot goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Text that has not changed is left alone, or a screen reader would say it again.
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Show an element with this text, or hide it if there is none.
export function say(id, text) {
  byId(id).hidden = !text;
  write(id, text || "");
}

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

const BUTTON_FOR = { mount: "Mount", unmount: "Unmount", down: "Come down", stop: "Stop", goto: "Go" };
const COMMAND = /(?:\brun )?`?pcrobot (mount|unmount|down|stop|goto)\b`?/gi;

// The robot's words as sentences, with the page's buttons in place of commands.
export function sentence(words) {
  const text = words.replace(COMMAND, (all, name) => `${{ R: "Press ", r: "press " }[all[0]] ?? ""}${BUTTON_FOR[name]}`);
  const finished = (line) => (/^([gj]\d|pcrobot)/.test(line) ? line : line.charAt(0).toUpperCase() + line.slice(1)).replace(/\.?$/, ".");
  return text.split("\n").map(finished).join("\n");
}

const NOTICE_MS = 6000;
let noticeTimer;

export function notify(text, lasting = false) {
  say("notice", text);
  clearTimeout(noticeTimer);
  if (!lasting) noticeTimer = setTimeout(() => say("notice", ""), NOTICE_MS);
}

// Run something for an event, and show whatever goes wrong.
export const showingErrors = (action) => async (event) => {
  event?.preventDefault();
  try {
    await action();
  } catch (error) {
    notify(sentence(error.message));
  }
};

const SETTLING_MS = 700;

// A button that has just been pressed, or has just appeared, takes no tap that was meant for before.
export function settle(button) {
  button.setAttribute("aria-disabled", "true");
  clearTimeout(button.settling);
  button.settling = setTimeout(() => button.removeAttribute("aria-disabled"), SETTLING_MS);
}

export function onPress(button, action) {
  button.onclick = showingErrors(() => {
    if (button.hasAttribute("aria-disabled")) return null;
    settle(button);
    return action();
  });
}

export function reveal(id, shown) {
  const element = byId(id);
  if (shown && element.hidden) [element, ...element.querySelectorAll("button")].filter((it) => it.onclick).forEach(settle);
  element.hidden = !shown;
}

// Not confirm(), which would freeze the page and cover Stop.
export function ask(question, yes) {
  write("question-words", question);
  write("accept", yes);
  return new Promise((resolve) => {
    const answer = (accepted) => () => {
      reveal("question", false);
      resolve(accepted);
    };
    onPress(byId("accept"), answer(true));
    onPress(byId("decline"), answer(false));
    reveal("question", true);
  });
}
