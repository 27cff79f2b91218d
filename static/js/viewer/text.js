/** Set a node's text. Text that is the same is left alone, or a screen reader would repeat it. */
export function say(node, text) {
  if (node && node.textContent !== (text ?? "")) node.textContent = text ?? "";
}
