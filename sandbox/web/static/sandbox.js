// Keeps the parts marked data-live up to date, and sends forms without leaving the page.
// Parts are changed in place, so the focus, a half-written comment and what the visitor has unfolded all stay.

const POLL_MILLISECONDS = 600;
const PROBLEM_MILLISECONDS = 8000;

let followed = null; // the id of the visitor's newest comment, which is kept in view until they move on
let problemTimer = null;

function isSame(shown, fresh) {
  return shown.nodeName === fresh.nodeName && shown.id === fresh.id;
}

function updateAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
    else if (shown.getAttribute(name) !== fresh.getAttribute(name)) shown.setAttribute(name, fresh.getAttribute(name));
  }
}

// An element with an id only ever stands for itself, so that a focused button cannot turn into another.
function updateChildren(shown, fresh) {
  let left = [...shown.childNodes];
  for (const wanted of [...fresh.childNodes]) {
    const candidates = wanted.id ? left : left.slice(0, 1);
    const at = candidates.findIndex((node) => isSame(node, wanted));
    if (at === -1) {
      shown.insertBefore(wanted, left[0] ?? null);
    } else {
      left.slice(0, at).forEach((node) => node.remove());
      update(left[at], wanted);
      left = left.slice(at + 1);
    }
  }
  left.forEach((node) => node.remove());
}

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeType === Node.ELEMENT_NODE) {
    updateAttributes(shown, fresh);
    updateChildren(shown, fresh);
  } else {
    shown.nodeValue = fresh.nodeValue;
  }
}

async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function redraw(page) {
  if (Number(page.body.dataset.version) < Number(document.body.dataset.version)) return; // a slow, older answer
  const focused = document.activeElement;
  const check = focused.closest("[data-check]")?.dataset.check;
  for (const part of document.querySelectorAll("[data-live]")) update(part, page.getElementById(part.id));
  // A button that has gone hands the focus to what became of its check run.
  if (check && !focused.isConnected) document.querySelector(`#check-${check} > summary`)?.focus({ preventScroll: true });
  const box = document.getElementById("comment");
  if (box) box.placeholder = page.getElementById("comment").placeholder;
  document.title = page.title;
  document.body.dataset.version = page.body.dataset.version;
  document.getElementById(followed)?.scrollIntoView();
}

function showProblem(text) {
  document.getElementById("problem").textContent = text;
  clearTimeout(problemTimer);
  if (text) problemTimer = setTimeout(showProblem, PROBLEM_MILLISECONDS, "");
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "text/html" } });
  const page = await pageOf(response);
  if (!response.ok) return showProblem(page.getElementById("message").textContent);
  showProblem("");
  if (new URL(response.url).pathname !== location.pathname) return location.assign(response.url);
  if (form.id === "compose") {
    form.reset();
    followed = [...page.querySelectorAll(".post.own")].at(-1)?.id;
  }
  redraw(page);
  document.getElementById(followed)?.scrollIntoView();
}

async function submit(event) {
  const form = event.target;
  event.preventDefault();
  if (form.isSending) return;
  form.isSending = true;
  await send(form, event.submitter).catch(() => showProblem("The sandbox does not answer. It may have been stopped."));
  form.isSending = false;
}

function takeSuggestion(event) {
  const suggestion = event.target.closest("[data-comment]");
  if (!suggestion) return;
  const box = document.getElementById("comment");
  box.value = suggestion.dataset.comment;
  box.focus();
}

function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.closest(".compose")?.requestSubmit();
}

// A half-written comment outlasts Reload, and a look at another page.
function keepDraft(box) {
  box.value ||= sessionStorage.getItem(location.pathname) ?? "";
  addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, box.value));
}

async function refresh() {
  const version = await (await fetch("/_version")).text();
  if (version !== document.body.dataset.version) redraw(await pageOf(await fetch(location.href)));
}

async function watch() {
  await refresh().catch(() => {}); // The sandbox may have stopped.
  setTimeout(watch, POLL_MILLISECONDS);
}

if (document.querySelector("[data-live]")) {
  for (const kind of ["wheel", "touchmove", "pointerdown", "keydown"]) addEventListener(kind, () => (followed = null));
  addEventListener("submit", submit);
  addEventListener("click", takeSuggestion);
  addEventListener("keydown", submitOnControlEnter);
  const box = document.getElementById("comment");
  if (box) keepDraft(box);
  watch();
}
