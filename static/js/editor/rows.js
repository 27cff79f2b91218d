// A list whose rows can be edited, moved and removed. A hidden field holds them, each with its key.

import { read, write } from "./form.js";

export class Rows {
  /** `make` builds the row for a key that the page lacks. A row that `isBlank` is not stored. */
  constructor(list, name, { make, isBlank = () => false } = {}) {
    Object.assign(this, { list, name, make, isBlank });
    list.addEventListener("input", () => this.store());
    list.addEventListener("click", ({ target }) => {
      const row = target.closest("li");
      if ("step" in target.dataset) this.#move(row, Number(target.dataset.step));
      else if ("remove" in target.dataset) this.#remove(row);
    });
  }

  show() {
    const rows = new Map([...this.list.children].map((row) => [row.dataset.key, row]));
    const listed = (read(this.name) ?? []).flatMap((values) => {
      const row = rows.get(String(values.key)) ?? this.make?.(values.key);
      for (const input of row?.querySelectorAll("[data-part]") ?? []) input.value = values[input.dataset.part];
      return row ?? [];
    });
    this.list.prepend(...listed);
  }

  store() {
    const values = [...this.list.children].map((row) => {
      const parts = [...row.querySelectorAll("[data-part]")].map((input) => [input.dataset.part, input.value]);
      return { key: row.dataset.key, ...Object.fromEntries(parts) };
    });
    write(this.name, values.filter((each) => !this.isBlank(each)));
  }

  // The neighbour moves, so the pressed button keeps the focus.
  #move(row, step) {
    if (step < 0 && row.previousElementSibling) row.after(row.previousElementSibling);
    if (step > 0 && row.nextElementSibling) row.before(row.nextElementSibling);
    this.store();
  }

  #remove(row) {
    (row.nextElementSibling ?? row.previousElementSibling)?.querySelector("button").focus();
    row.remove();
    this.store();
  }
}
