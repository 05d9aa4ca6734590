// Keeps #live fresh. #poller asks every second, and the server answers 204 while the stamp holds.

const live = () => document.getElementById("live");
const isPoll = (event) => event.detail.requestConfig?.elt.matches("#poller, [data-refreshes]");
const on = (name, handler) => document.addEventListener(name, handler);

let pressing = false;
on("pointerdown", () => (pressing = true));
for (const name of ["pointerup", "pointercancel", "contextmenu"]) on(name, () => (pressing = false));

on("htmx:configRequest", (event) => {
  if (event.detail.elt.id !== "poller") return;
  if (document.hidden) event.preventDefault();
  event.detail.headers["Pirboard-Stamp"] = live().dataset.stamp;
});

// A fresh copy of a form that is on its way would make a second click look like a new submission.
let sentAt = 0;
on("submit", () => (sentAt = Date.now()));

// A swap must not swallow a click, drop a selection or typing, close what was opened or lose a scroll.
let kept = { open: [], scrolls: [] };
const scrollers = () => [...live().querySelectorAll("pre, .panel, .from-the-end")];

on("htmx:beforeSwap", (event) => {
  if (!isPoll(event)) return;
  const selection = getSelection();
  const isTyping = [...live().querySelectorAll("input[type=text]")].some(
    (input) => input.value !== input.defaultValue || input === document.activeElement,
  );
  const isSending = Date.now() - sentAt < 5000;
  if (pressing || isTyping || isSending || (!selection.isCollapsed && live().contains(selection.anchorNode))) {
    event.detail.shouldSwap = false;
  }
  kept = {
    open: [...live().querySelectorAll("details[id]")].map((details) => [details.id, details.open]),
    scrolls: scrollers().map((box) => [box.scrollLeft, box.scrollTop]),
  };
});

on("htmx:afterSwap", (event) => {
  if (!isPoll(event)) return;
  for (const [id, open] of kept.open) document.getElementById(id)?.toggleAttribute("open", open);
  scrollers().forEach((box, index) => box.scrollTo(...(kept.scrolls[index] ?? [0, 0])));
});

on("htmx:afterRequest", (event) => {
  const status = event.detail.xhr.status;
  document.getElementById("offline").hidden = status > 0 && status < 500;
  if (status === 403) location.reload(); // signing in again elsewhere changed the CSRF token
});

// Whoever has just started a re-run is watching, so for a while the page asks more often.
let hurry;
on("htmx:afterRequest", (event) => {
  if (event.detail.requestConfig?.verb !== "post") return;
  let left = 20;
  clearInterval(hurry);
  hurry = setInterval(() => (left-- ? htmx.trigger(document.body, "refresh") : clearInterval(hurry)), 250);
});

// A menu closes on any click but the one that opens it, and on Escape.
const closeMenus = (except) => document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = menu === except));
on("click", (event) => closeMenus(event.target.closest("summary")?.parentElement));
on("keydown", (event) => event.key === "Escape" && closeMenus());

on("change", (event) => {
  if (event.target.matches("[data-submit-on-change] select")) event.target.form.requestSubmit();
});
