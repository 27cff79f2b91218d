// The case editor: it puts the parts together, and sees to it that nothing typed is lost.

import "./diagnoses.js";
import { showFindings } from "./findings.js";
import { form, read, write } from "./form.js";
import { Rows } from "./rows.js";
import "./tumour.js";
import "./writing.js";

const series = new Rows(document.getElementById("series"), "series");
const caption = document.getElementById("caption");
const { image } = form.elements;

function showCaption(token) {
  image.value = token;
  caption.value = read("captions")?.[token] ?? "";
}
document.addEventListener("viewer:frame", ({ detail }) => showCaption(detail.image));
caption.addEventListener("input", () => write("captions", { ...read("captions"), [image.value]: caption.value }));

function showStored() {
  series.show();
  showFindings();
  showCaption(image.value);
}
image.value = JSON.parse(document.querySelector("scan-viewer").dataset.settings).start;
showStored();
addEventListener("pageshow", ({ persisted }) => {
  leaving = false;
  if (persisted) showStored();
});

// Unsaved work

const typed = () => JSON.stringify([...new FormData(form)].filter(([name]) => !["image", "csrfmiddlewaretoken"].includes(name)));
const saved = "unsaved" in form.dataset ? null : typed();
let leaving = false;
const isUnsaved = () => typed() !== saved;

const news = document.querySelector("#messages > .success:last-child")?.textContent ?? "";
const showStatus = () => (document.getElementById("status").textContent = isUnsaved() ? "Not saved yet" : news);
for (const type of ["input", "change", "htmx:afterSettle"]) document.addEventListener(type, showStatus);
showStatus();

// After a plain save, the author carries on where they were.
const place = `scroll ${location.pathname}`;
if (news && sessionStorage[place]) scrollBy(0, form.getBoundingClientRect().top - sessionStorage[place]);
delete sessionStorage[place];

addEventListener("submit", ({ target, submitter, defaultPrevented }) => {
  if (target !== form || defaultPrevented) return;
  leaving = true;
  if (scrollY && !["move", "then"].includes(submitter?.name)) sessionStorage[place] = form.getBoundingClientRect().top;
});
addEventListener("beforeunload", (event) => !leaving && isUnsaved() && event.preventDefault());

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-saves]");
  if (!link || !isUnsaved() || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  form.elements.then.value = link.getAttribute("href");
  form.requestSubmit(form.elements.then);
});

// A curator who withdraws a case or sends it back is asked why, unless a comment already says so.

const asking = document.getElementById("reason");
form.addEventListener("click", (event) => {
  const button = event.target.closest("[data-reason]");
  if (!button || form.elements.comment.value.trim()) return;
  event.preventDefault();
  const { reason, go } = asking.querySelector("form").elements;
  reason.value = "";
  reason.required = button.dataset.reason === "required";
  go.textContent = button.textContent;
  asking.returnValue = "";
  asking.onclose = () => {
    form.elements.comment.value = reason.value;
    if (asking.returnValue) form.requestSubmit(button);
  };
  asking.showModal();
});
