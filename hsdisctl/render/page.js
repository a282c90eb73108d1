const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const create = (name, properties) => Object.assign(document.createElement(name), properties);
const glossary = new Map(all("[data-entry]").map((entry) => [entry.dataset.entry, entry]));
const search = document.getElementById("search");

const linesOf = (row) => row.dataset.lines?.split(" ") ?? [];
const heatOf = (row) => parseFloat(row.querySelector(".heat")?.textContent) || 0;
const sourceLine = (panes, line) => panes.querySelector(`.source [data-lines="${line}"]`);

// The rows on the other side, best first: an instruction's innermost line, or a line's hottest code.
function related(row) {
  const panes = row.closest(".panes");
  if (!panes || !row.dataset.lines) return [];
  if (row.closest(".assembly")) return linesOf(row).flatMap((x) => sourceLine(panes, x) ?? []);
  const rank = (each) => (each.matches(".hot") ? 0 : each.closest("details") ? 2 : 1);
  return all(`.assembly [data-lines~="${row.dataset.lines}"]`, panes).sort(
    (a, b) => heatOf(b) - heatOf(a) || rank(a) - rank(b),
  );
}

function centre(row) {
  row.closest("details")?.setAttribute("open", "");
  const pane = row.closest(".pane");
  pane.scrollTop = row.offsetTop - (pane.clientHeight - row.offsetHeight) / 2;
}

function explain(row) {
  const panes = row.closest(".panes");
  const stack = create("p");
  row.dataset.stack?.split("\n").forEach((textContent, depth) => {
    const line = sourceLine(panes, linesOf(row)[depth]);
    const frame = line ? create("a", { textContent, href: `#${line.id}` }) : textContent;
    stack.append(depth ? ", inlined in " : "", frame);
  });
  const entry = glossary.get(row.dataset.entryTitle);
  const [title, summary] = entry?.children ?? [];
  const textContent = entry ? `${title.textContent}: ${summary.textContent}` : "";
  panes.querySelector(".tip").replaceChildren(stack, create("p", { textContent, className: "dim" }));
}

function light(row) {
  for (const lit of all(".lit")) lit.classList.remove("lit");
  if (!row) return;
  const others = related(row);
  for (const each of [row, ...others]) each.classList.add("lit");
  const instruction = row.closest(".assembly") ? row : others[0];
  if (instruction) explain(instruction);
}

// The chosen row stays lit when the pointer leaves, so that the tip's links can be reached.
function choose(row) {
  document.querySelector(".chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  light(row);
  const [best] = related(row);
  if (best) centre(best);
}

function follow() {
  const target = document.getElementById(location.hash.slice(1));
  const pane = target?.closest(".pane");
  if (!pane) return;
  (pane.closest(".panes") ?? pane).scrollIntoView({ block: "center" });
  centre(target);
  choose(target);
  pane.focus({ preventScroll: true });
}

function drawStrip(pane) {
  const marks = all('.row:has(> .heat[style])', pane).map((row) => {
    const mark = create("a", { href: `#${row.id}`, title: `${heatOf(row)}%`, tabIndex: -1 });
    const top = (100 * row.offsetTop) / pane.scrollHeight;
    mark.style.cssText = `${row.querySelector(".heat").style.cssText}; top: ${top}%`;
    return mark;
  });
  pane.parentElement.querySelector(".strip")?.replaceChildren(...marks);
}

let pointedAt = null;
document.addEventListener("mousemove", ({ target }) => {
  const row = target.closest(".row[id]");
  if (row !== pointedAt) light(row ?? document.querySelector(".chosen"));
  pointedAt = row;
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const row = event.target.closest(".row[id]");
  if (link?.closest(".tip")) {
    // Only the source moves, so the other frames of the stack stay at hand.
    event.preventDefault();
    centre(document.getElementById(link.hash.slice(1)));
  } else if (link) {
    if (link.hash === location.hash && !event.defaultPrevented) setTimeout(follow);
  } else if (row && getSelection().isCollapsed) {
    choose(row);
  }
});

document.addEventListener("keydown", (event) => {
  const pane = event.target.closest(".pane");
  const chosen = pane?.querySelector(".chosen");
  if (event.key === "Enter" && event.target === pane) chosen?.querySelector("a")?.click();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!pane || !step) return;
  const rows = all(".row[id]", pane).filter((row) => !row.closest("details:not([open])"));
  const next = rows[chosen ? rows.indexOf(chosen) + step : 0];
  if (!next) return;
  event.preventDefault();
  choose(next);
  next.scrollIntoView({ block: "nearest", inline: "start" });
});

for (const list of all(".tools select"))
  list.addEventListener("change", () => {
    const pane = list.closest(".left").querySelector(".source");
    pane.scrollTop = all("h2", pane)[list.selectedIndex - 1]?.offsetTop ?? 0;
  });

// A pane is measured only once it is in sight, since a page may have hundreds.
const inSight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) if (isIntersecting) drawStrip(target);
});
for (const pane of all(".assembly:has(+ .strip)")) {
  inSight.observe(pane);
  for (const fold of all("details:not([open])", pane))
    fold.addEventListener("toggle", () => drawStrip(pane));
}

search?.addEventListener("input", () => {
  const wanted = search.value.trim().toLowerCase();
  for (const row of all("#index tr:has(td)"))
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
});

addEventListener("hashchange", follow);
addEventListener("load", follow);
