// Keeps a page up to date, and adds a few comforts. Every page works without it.
"use strict";

const ASK_EVERY_MS = 1500;
const FOCUSABLE = "a[href], button, input:not([type=hidden]), select, textarea, summary, [tabindex]";
const main = () => document.querySelector("main");
const all = (selector) => [...main().querySelectorAll(selector)];
let hasUnsentInput = false;

function say(text) {
  const line = document.getElementById("connection");
  if (line.textContent !== text) line.textContent = text;
}

function addComforts() {
  for (const box of all("textarea.command")) {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", className: "copy", textContent: "Copy" });
    button.addEventListener("click", async () => {
      box.select();
      await navigator.clipboard.writeText(box.value);
      button.textContent = "Copied";
    });
    box.after(button);
  }
  for (const output of all("[data-tail]")) output.scrollTop = output.scrollHeight;
  // A search that has found nothing so far goes on by itself.
  const onward = main().querySelector("[data-go-on]");
  if (onward) location.replace(onward.href);
}

// Puts the page's present content in place, as far as possible without the reader noticing.
async function loadAgain() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.querySelector("main") || isBusy()) return;
  const folds = new Map(all("details[id]").map((each) => [each.id, each.open]));
  const focused = all(FOCUSABLE).indexOf(document.activeElement);
  const scrolled = all(".scroll, pre").map((each) => {
    const isAtEnd = each.scrollTop + each.clientHeight >= each.scrollHeight - 2;
    return "tail" in each.dataset && isAtEnd ? null : [each.scrollLeft, each.scrollTop];
  });
  main().replaceWith(fresh.querySelector("main"));
  document.title = fresh.title;
  addComforts();
  for (const each of all("details[id]")) each.open = folds.get(each.id) ?? each.open;
  all(".scroll, pre").forEach((each, n) => scrolled[n] && each.scrollTo(...scrolled[n]));
  all(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

function isBusy() {
  const isTyping = document.activeElement?.matches("input, select, textarea");
  return hasUnsentInput || isTyping || !getSelection().isCollapsed;
}

async function follow() {
  try {
    const { follows, stamp, working } = main().dataset;
    if (working !== undefined) {
      await loadAgain();
      document.getElementById(location.hash.slice(1))?.scrollIntoView();
    } else if (follows && !document.hidden) {
      const response = await fetch(document.body.dataset.news);
      if (!response.ok) return say("The server was started again. Load this page again for its new token.");
      const isOld = (await response.json())[follows] !== stamp;
      if (isOld && !isBusy()) await loadAgain();
    }
    say("");
  } catch {
    say("The server does not answer, so this page may be out of date.");
  }
  setTimeout(follow, ASK_EVERY_MS);
}

document.addEventListener("input", ({ target }) => {
  hasUnsentInput = true;
  if (!("narrows" in target.dataset)) return;
  for (const label of target.parentElement.querySelectorAll("label")) {
    const fits = label.textContent.toLowerCase().includes(target.value.toLowerCase());
    label.hidden = !fits && !label.firstElementChild.checked;
  }
});

document.addEventListener("keydown", (event) => {
  const isSending = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (isSending && event.target.matches(".query textarea")) event.target.form.requestSubmit();
});

// On a narrow screen, the bar scrolls sideways.
const tab = document.querySelector(".bar [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - 120;
addComforts();
follow();
