// Keeps the steps up to date. The page is touched only when they have changed, and the focus stays where it was.
let shown = document.getElementById("progress").outerHTML;

async function look() {
  const answer = await fetch(location.href).catch(() => null);
  const page = answer?.ok ? new DOMParser().parseFromString(await answer.text(), "text/html") : null;
  const steps = page?.getElementById("progress");
  const current = document.getElementById("progress");
  if (steps && steps.outerHTML !== shown) {
    shown = steps.outerHTML;
    const focused = current.contains(document.activeElement) ? document.activeElement.id : "";
    current.replaceChildren(...steps.childNodes);
    document.getElementById(focused)?.focus();
  }
  if (steps?.hasAttribute("data-final")) document.getElementById("moving")?.remove();
  else setTimeout(look, 1500);
}

setTimeout(look, 1500);
