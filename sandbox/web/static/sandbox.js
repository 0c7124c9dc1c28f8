// Redraws the parts marked data-live when the sandbox changes, and leaves a half-written comment alone.
async function refresh() {
  const version = await (await fetch("/_version")).text();
  if (version === document.body.dataset.version) return;
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
  document.body.dataset.version = page.body.dataset.version;
}

async function watch() {
  await refresh().catch(() => {}); // The sandbox may have stopped.
  setTimeout(watch, 600);
}

if (document.querySelector("[data-live]")) watch();
