// The editor's form. Its lists and marks are JSON in hidden fields, and the page keeps no other copy.

export const form = document.getElementById("case-form");

export function read(name) {
  try {
    return JSON.parse(form.elements[name].value);
  } catch {
    return null;
  }
}

export function write(name, value) {
  const field = form.elements[name];
  if (JSON.stringify(read(name)) === JSON.stringify(value)) return;
  field.value = JSON.stringify(value);
  field.dispatchEvent(new Event("change", { bubbles: true }));
}
