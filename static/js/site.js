// Behaviour that every page shares: failed requests, menus, confirmations and drop zones.

import { announceEarlyChoice } from "./dropped-files.js";
import "./session.js";

const toast = document.getElementById("request-failed");

const FAILURES = {
  0: "The server cannot be reached. Check your connection and try again.",
  403: "That was refused. Your session may have ended: reload the page.",
  404: "That is no longer there. Reload the page.",
  413: "That is too large to send.",
  429: "Too many requests. Wait a moment and try again.",
};

function showFailure({ detail: { xhr } }) {
  const explained =
    (xhr.status < 500 || xhr.status === 503) && xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  toast.firstElementChild.textContent =
    (explained && xhr.responseText) || FAILURES[xhr.status] || "That did not work. Please try again.";
  toast.hidden = false;
}

for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, showFailure);
}
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  // A poll that succeeds says nothing about what the user last tried.
  if (detail.successful && detail.requestConfig.triggeringEvent) toast.hidden = true;
});
toast.lastElementChild.addEventListener("click", () => (toast.hidden = true));

// The server answers a repeated request as it did the first. Once an answer has been on the screen
// for longer than a double tap takes, the same request is meant again, and gets a new key.
const DOUBLE_TAP_MS = 400;
const newKey = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
let idempotencyKey = newKey();
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "get") detail.headers["Idempotency-Key"] = idempotencyKey;
});
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig.verb === "get" || xhr.status >= 400) return;
  setTimeout(() => {
    if (requestConfig.headers["Idempotency-Key"] === idempotencyKey) idempotencyKey = newKey();
  }, DOUBLE_TAP_MS);
});

const openMenus = () => document.querySelectorAll("details.menu[open]");
document.addEventListener("click", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target);
});
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  for (const menu of openMenus()) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-autosubmit]")) target.form?.requestSubmit();
  if (!target.dataset.checkAll) return;
  for (const box of target.form.elements) {
    if (box.name === target.dataset.checkAll) box.checked = target.checked;
  }
});
document.querySelectorAll("input[type=file][data-autosubmit]").forEach(announceEarlyChoice);

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, ({ target }) => {
    target.closest?.(".dropzone")?.classList.toggle("over", type === "dragover");
  });
}

// On a phone the navigation scrolls sideways.
const current = document.querySelector(".site-nav [aria-current]");
if (current) current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 2;
