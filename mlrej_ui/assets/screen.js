// Fitting the device: fingers or keys, and the size of its window.

let byTouch = matchMedia("(pointer: coarse)").matches;
/** @type {string | null} */
let shownProject = null;

addEventListener("pointerdown", (event) => (byTouch = event.pointerType !== "mouse"), true);
addEventListener("keydown", noteKey, true);

/**
 * A key that is pressed outside a text field comes from a real keyboard.
 * @param {KeyboardEvent} event
 */
function noteKey(event) {
  const [target] = event.composedPath();
  if (!(target instanceof HTMLInputElement) || target.type === "checkbox") byTouch = false;
}

export const usingTouch = () => byTouch;

/**
 * Make a field ready for typing, unless that would bring up a keyboard on the screen.
 * @param {HTMLInputElement} field
 */
export function readyToType(field) {
  if (!byTouch) field.focus({ preventScroll: true });
}

/**
 * In a narrow window the list of pages covers the page, and Streamlit leaves it open.
 * @param {MouseEvent} event
 */
export function closePageList({ target }) {
  if (!(target instanceof Element && target.closest("[data-testid=stSidebarNavLink]"))) return;
  const close = document.querySelector("[data-testid=stSidebarCollapseButton] button");
  if (close instanceof HTMLElement) close.click();
}

/**
 * On the same page of another project, Streamlit would keep the scrolling and the fields' values.
 * @param {string | null} project
 */
export function startAfresh(project) {
  if (project === shownProject) return;
  if (project && shownProject) location.reload();
  else document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
  shownProject = project;
}

/**
 * Keep `--top` at the element's distance from the top of the page, so that it can fill the rest.
 * @param {HTMLElement} element
 * @param {AbortSignal} signal
 */
export function fillWindow(element, signal) {
  const page = document.querySelector("[data-testid=stMainBlockContainer]");
  if (!page) return;
  const measure = () => {
    const top = element.getBoundingClientRect().top - page.getBoundingClientRect().top;
    element.style.setProperty("--top", `${Math.round(top)}px`);
  };
  // Resizing an observed element inside the callback would be reported as an error.
  const observer = new ResizeObserver(() => requestAnimationFrame(measure));
  observer.observe(page);
  signal.addEventListener("abort", () => observer.disconnect());
}
