// Buttons that save a chart as it stands on the page, marker included.

const PNG_SCALE = 2;

export default function ({ parentElement, data }) {
  if (parentElement.querySelector("button")) return;
  const box = document.createElement("div");
  for (const [suffix, make] of Object.entries({ svg: asSvg, png: asPng })) {
    const button = document.createElement("button");
    button.textContent = `Chart as ${suffix.toUpperCase()}`;
    button.onclick = async () => {
      const chart = document.querySelector(`${data.within} svg.marks`);
      if (chart) save(await make(chart), `chart.${suffix}`);
    };
    box.append(button);
  }
  parentElement.append(box);
}

function asSvg(chart) {
  return new Blob([new XMLSerializer().serializeToString(chart)], { type: "image/svg+xml" });
}

async function asPng(chart) {
  const image = new Image();
  image.src = URL.createObjectURL(asSvg(chart));
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

function save(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
