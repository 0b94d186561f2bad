// Sends the page's keys to the review frame, and keeps them from Streamlit's own shortcuts.

const TEXT_FIELD = "textarea, select, [contenteditable], input:not([type=checkbox])";

export function captureKeys(frame, signal) {
  const listen = (type, listener) => addEventListener(type, listener, { capture: true, signal });
  const ours = (event) => event.composedPath().includes(frame.element);
  const theirField = (event) => !ours(event) && event.composedPath()[0].matches?.(TEXT_FIELD);

  listen("keydown", (event) => {
    const { key, ctrlKey, metaKey, altKey } = event;
    const [target] = event.composedPath();
    const character = key?.length === 1 && key !== " ";
    if (!key || theirField(event)) return;
    // Links and buttons elsewhere on the page keep the keys that work them.
    if (!ours(event) && !character && target.closest?.("a, button, [role=menu]")) return;
    event.stopPropagation();
    if (event.isComposing) return;
    // AltGr, which types signs on many keyboards, arrives as Ctrl and Alt together.
    const command = metaKey || ctrlKey !== altKey;
    const native = target.matches?.("button")
      ? ["Enter", " "]
      : target.matches?.(".choices input")
        ? [" "]
        : [];
    if (native.includes(key)) return;
    // A held Enter must not confirm items that nobody has seen.
    if ((key === "Enter" && event.repeat) || frame.press(event, command)) event.preventDefault();
  });
  listen("keyup", (event) => {
    if (ours(event) || event.target === document.body) event.stopPropagation();
  });
  // A button that was clicked must not take the next Enter for itself.
  listen("click", (event) => {
    const clicked = event
      .composedPath()
      .some((each) => each.matches?.("button, label, .zoom, [role=option]"));
    const menu = event.target.closest?.("[aria-haspopup], [role=menu], [role=dialog]");
    if (event.detail && clicked && !menu) setTimeout(() => frame.focus());
  });
}
