
const number = (frame, name) => parseFloat(frame.style.getPropertyValue(`--${name}`));

// Without a frame, it zooms out.
function zoom(flame, frame) {
  const { style } = flame.querySelector(".frames");
  style.setProperty("--from", frame ? number(frame, "left") : 0);
  style.setProperty("--span", frame ? number(frame, "width") : 1);
  flame.querySelector("button").hidden = !frame;
}

// The frames come from left to right, callers first. A match below a match counts once.
function highlight(flame, wanted) {
  let share = 0;
  let covered = 0;
  let first = null;
  for (const frame of all(".frames a", flame)) {
    const isMatch = wanted !== "" && frame.title.split("\n")[0].toLowerCase().includes(wanted);
    frame.classList.toggle("match", isMatch);
    const [left, width] = [number(frame, "left"), number(frame, "width")];
    if (!isMatch || left + width / 2 < covered) continue;
    share += width;
    covered = left + width;
    first ??= frame;
  }
  const bound = flame.matches(".partial") ? "at least " : "";
  flame.querySelector("output").value = wanted && `Matched: ${bound}${(100 * share).toFixed(1)}%`;
  if (first) flame.querySelector(".window").scrollTop = first.offsetTop - 60;
}

for (const flame of all(".flame")) {
  flame.querySelector("button").addEventListener("click", () => zoom(flame, null));
  flame.querySelector(".frames").addEventListener("click", (event) => {
    const frame = event.target.closest("a");
    const zooms = event.shiftKey || flame.querySelector("input").checked;
    if (!frame || (frame.hash && !zooms)) return;
    event.preventDefault();
    zoom(flame, frame);
  });
}

for (const flame of all("#index .flame")) {
  search.addEventListener("input", () => highlight(flame, search.value.trim().toLowerCase()));
  // A framework's frames can fill the window, so it starts where the wide frames end.
  const wide = all(".frames a", flame).filter((frame) => number(frame, "width") >= 0.2);
  const view = flame.querySelector(".window");
  view.scrollTop = Math.max(0, ...wide.map((frame) => frame.offsetTop)) - 0.8 * view.clientHeight;
}
