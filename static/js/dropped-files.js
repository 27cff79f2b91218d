// The files of a drop or of a file input, each as { path, file }, with folders opened.

export const chosenFiles = (input) =>
  [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

// Call this during the drop event: its items are gone afterwards.
export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = await Promise.all(
    items.map((item) => {
      const entry = item.webkitGetAsEntry();
      const file = item.getAsFile();
      return entry ? filesUnder(entry) : [{ path: file.name, file }];
    }),
  );
  return found.flat();
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    // A reader gives a folder's entries a batch at a time.
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found.flat();
    found.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

/** On a slow link, files can be chosen before their listener has loaded. Call this once it has. */
export function announceEarlyChoice(input) {
  // After Back or a reload, the browser may have put back a choice that was already sent.
  const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isNewVisit && input.files.length) input.dispatchEvent(new Event("change", { bubbles: true }));
}
