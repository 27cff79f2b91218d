// Suggests diagnoses under any field with data-type-ahead. In a textarea it completes one line.

const PAUSE_MS = 120;
const started = new WeakSet();

document.addEventListener("focusin", ({ target }) => target.dataset?.typeAhead && start(target));
if (document.activeElement?.dataset.typeAhead) start(document.activeElement);

function start(field) {
  if (started.has(field)) return;
  started.add(field);
  const list = addList(field);
  const isOneLine = field instanceof HTMLInputElement;
  let timer, request;

  const active = () => list.querySelector("[aria-selected=true]");

  function show(options) {
    list.replaceChildren(...options);
    list.hidden = !options.length;
    field.removeAttribute("aria-activedescendant");
    if (isOneLine) field.setAttribute("aria-expanded", !list.hidden);
  }

  function close() {
    clearTimeout(timer);
    request?.abort();
    show([]);
  }

  async function ask() {
    request?.abort();
    request = new AbortController();
    // In the body, not the address: what is typed may be a patient's name, and addresses are logged.
    const body = new URLSearchParams({ text: field.value.slice(...lineAtCaret(field)) });
    body.set("csrfmiddlewaretoken", field.form.elements.csrfmiddlewaretoken.value);
    try {
      const answer = await fetch(field.dataset.typeAhead, { method: "POST", body, signal: request.signal });
      show((await answer.json()).map((suggestion, at) => optionFor(suggestion, `${list.id}-${at}`)));
      if (!list.hidden) list.scrollIntoView({ block: "nearest" });
    } catch (fault) {
      if (fault.name !== "AbortError") show([]); // the field works without suggestions
    }
  }

  function pick(option) {
    field.setRangeText(option.suggestion.name, ...lineAtCaret(field), "end");
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
    field.dispatchEvent(new CustomEvent("type-ahead:picked", { bubbles: true, detail: option.suggestion }));
    close();
  }

  function step(by) {
    const options = [...list.children];
    const from = active() ? options.indexOf(active()) : Math.min(-by, 0);
    const next = options.at((from + by) % options.length);
    for (const option of options) option.setAttribute("aria-selected", option === next);
    field.setAttribute("aria-activedescendant", next.id);
    next.scrollIntoView({ block: "nearest" });
  }

  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE_MS);
  });
  field.addEventListener("blur", close);
  field.addEventListener("keydown", (event) => {
    if (list.hidden) return;
    if (event.key === "ArrowDown") step(1);
    else if (event.key === "ArrowUp") step(-1);
    else if (event.key === "Escape") close();
    else if (event.key === "Enter" && active()) pick(active());
    else return;
    event.preventDefault();
  });
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
  list.addEventListener("click", ({ target }) => target.closest("li") && pick(target.closest("li")));

  if (isOneLine) field.setAttribute("role", "combobox");
  field.setAttribute("aria-autocomplete", "list");
  field.setAttribute("aria-controls", list.id);
  show([]);
}

function addList(field) {
  const anchor = Object.assign(document.createElement("div"), { className: "type-ahead" });
  const list = anchor.appendChild(document.createElement("ul"));
  Object.assign(list, { id: `${field.id}-suggestions`, tabIndex: -1 });
  list.setAttribute("role", "listbox");
  list.setAttribute("aria-label", "Suggestions");
  field.after(anchor);
  return list;
}

function optionFor(suggestion, id) {
  const { name, matched } = suggestion;
  const option = Object.assign(document.createElement("li"), { id, suggestion, textContent: name });
  option.setAttribute("role", "option");
  if (matched) option.append(Object.assign(document.createElement("small"), { textContent: matched }));
  return option;
}

function lineAtCaret({ value, selectionStart }) {
  const end = value.indexOf("\n", selectionStart);
  return [value.slice(0, selectionStart).lastIndexOf("\n") + 1, end < 0 ? value.length : end];
}
