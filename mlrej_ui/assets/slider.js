// The r_max slider. While it is dragged, it moves its figures and the marker of the Altair chart
// without the server; Python hears the value on release.

export default function ({ parentElement, data, setStateValue }) {
  const slider = (parentElement.slider ??= build(parentElement));
  const { input, tiles } = slider;
  const figures = JSON.parse(data.figures);
  input.max = data.steps;
  if (slider.stamp !== data.stamp) input.value = data.step;
  slider.stamp = data.stamp;
  slider.label.textContent = data.label;

  tiles.replaceChildren(
    ...figures.map(({ label }) => {
      const tile = document.createElement("div");
      tile.innerHTML = `<dt></dt><dd class="value"></dd><dd class="muted"></dd>`;
      tile.firstChild.textContent = label;
      return tile;
    }),
  );

  // Vega draws a range input for the chart's parameter. It is hidden, and this one drives it.
  slider.moveChart = () => {
    for (const bound of document.querySelectorAll(`.vega-bindings input[name="${data.param}"]`)) {
      if (bound.value === input.value) continue;
      bound.value = input.value;
      bound.dispatchEvent(new Event("input"));
    }
  };
  input.oninput = () => {
    const step = input.valueAsNumber;
    slider.output.value = input.ariaValueText = `${+((100 * step) / data.steps).toFixed(1)}%`;
    figures.forEach(({ values, notes }, n) => {
      const [, value, note] = tiles.children[n].children;
      value.textContent = values[step];
      note.textContent = Array.isArray(notes) ? notes[step] : notes;
    });
    slider.moveChart();
  };
  input.onchange = () => setStateValue("moved", { step: input.valueAsNumber, stamp: data.stamp });
  input.oninput();
  return () => slider.charts.disconnect();
}

function build(parent) {
  const box = document.createElement("div");
  box.innerHTML = `
    <div class="row">
      <label for="rate"></label>
      <input id="rate" type="range" min="0">
      <output for="rate" aria-hidden="true"></output>
    </div>
    <dl></dl>`;
  parent.append(box);
  const [label, input, output] = box.firstElementChild.children;
  const slider = { label, input, output, tiles: box.lastElementChild };
  // A chart that is drawn later, or drawn again, starts from where the slider is.
  slider.charts = new MutationObserver((changes) => {
    if (changes.some(({ target }) => target.closest(".vega-bindings"))) slider.moveChart();
  });
  slider.charts.observe(document.body, { childList: true, subtree: true });
  return slider;
}
