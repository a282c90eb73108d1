const tip = document.getElementById("tip");
const glossary = new Map(
  [...document.querySelectorAll("[data-entry]")].map((entry) => [entry.dataset.entry, entry]),
);

const listed = (row, name) => row?.dataset[name]?.split("|") ?? [];
const heat = (row) => parseFloat(row.querySelector(".heat")?.textContent) || 0;

// An instruction lights its own line and its callers' lines. A line lights all its instructions.
function related(row) {
  const panes = row.closest(".panes");
  const lines = listed(row, "lines");
  const other = row.closest(".source") ? ".assembly" : ".source";
  return [...panes.querySelectorAll(`${other} [data-lines]`)].filter((each) =>
    listed(each, "lines").some((line) => lines.includes(line)),
  );
}

function explain(row) {
  tip.hidden = !row?.dataset.comments;
  if (tip.hidden) return;
  const comments = document.createElement("pre");
  comments.textContent = row.dataset.comments;
  const entries = listed(row, "entries").map((title) => glossary.get(title).cloneNode(true));
  tip.replaceChildren(comments, ...entries);
}

document.addEventListener("mouseover", (event) => {
  const row = event.target.closest(".row");
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  if (row?.dataset.lines) for (const each of [row, ...related(row)]) each.classList.add("lit");
  explain(row);
});

document.addEventListener("click", (event) => {
  const row = event.target.closest(".row[data-lines]");
  if (!row || !getSelection().isCollapsed) return;
  const rows = related(row).sort((a, b) => heat(b) - heat(a));
  const best = rows.find((each) => heat(each) || each.matches(".hot")) ?? rows[0];
  best?.scrollIntoView({ block: "nearest" });
});

document.querySelector("#index input")?.addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const row of document.querySelectorAll("#index tr:has(td)"))
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
});
