// Says when a diagnosis is new to the vocabulary, and splits one that is really several.

const panel = document.getElementById("wordings");
const form = panel.closest("form");

form.addEventListener("change", ({ target }) => target.dataset.typeAhead && htmx.trigger(panel, "refresh"));

panel.addEventListener("click", ({ target: { dataset } }) => {
  if (!dataset.split) return;
  const field = form.elements[dataset.split];
  const parts = dataset.parts.split("\n");
  const lines = ({ value }) => value.split("\n").map((line) => line.trim().replace(/\s+/g, " ")).filter(Boolean);
  if (dataset.split === "diagnosis") {
    field.value = parts.shift();
    form.elements.further.value = [...parts, ...lines(form.elements.further)].join("\n");
  } else {
    field.value = lines(field).flatMap((line) => (line === dataset.text ? parts : line)).join("\n");
  }
  field.dispatchEvent(new Event("change", { bubbles: true }));
});
