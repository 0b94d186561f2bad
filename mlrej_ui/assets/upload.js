// Streams the chosen files to the server's disk, then hands Python the upload's token.

const AT_ONCE = 4;

export default function ({ parentElement, data, setTriggerValue }) {
  if (!parentElement.querySelector(".drop")) build(parentElement, data, setTriggerValue);
  parentElement.querySelector("button.files").classList.toggle("primary", data.primary);
}

function build(parentElement, data, setTriggerValue) {
  const zone = document.createElement("div");
  zone.className = "drop";
  zone.innerHTML = `
    <button type="button" class="files"></button>
    <button type="button" class="folder">Choose a folder</button>
    <p class="muted" role="status"></p>
    <progress hidden aria-label="Upload progress"></progress>
    <input type="file" class="files" hidden>
    <input type="file" class="folder" webkitdirectory hidden>`;
  parentElement.append(zone);
  const [status, bar] = [zone.querySelector("p"), zone.querySelector("progress")];
  status.textContent = data.hint;
  zone.querySelector("button.files").textContent = data.button;
  zone.querySelector("input.files").multiple = data.many;
  if (!data.many) zone.querySelectorAll(".folder").forEach((each) => each.remove());

  async function upload(files) {
    if (!files.length || !bar.hidden) return;
    const random = crypto.getRandomValues(new Uint8Array(12));
    const token = Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const waiting = [...files];
    Object.assign(bar, { hidden: false, value: 0, max: files.reduce((n, f) => n + f.file.size, 1) });
    status.textContent = `Uploading ${files.length === 1 ? files[0].name : `${files.length} files`}…`;
    const worker = async () => {
      while (waiting.length) await put(`${data.url}/${token}`, waiting.pop(), bar);
    };
    try {
      await Promise.all(Array.from({ length: AT_ONCE }, worker));
      status.textContent = data.hint;
      setTriggerValue("uploaded", token);
    } catch (error) {
      waiting.length = 0;
      status.textContent = `The upload failed. ${error.message}`;
    }
    bar.hidden = true;
  }

  for (const input of zone.querySelectorAll("input")) {
    zone.querySelector(`button.${input.className}`).onclick = () => input.click();
    input.onchange = () => {
      upload(Array.from(input.files, (file) => ({ file, name: file.webkitRelativePath || file.name })));
      input.value = "";
    };
  }
  zone.ondragover = zone.ondragleave = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
  };
  zone.ondrop = async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const entries = Array.from(event.dataTransfer.items, (item) => item.webkitGetAsEntry());
    upload((await Promise.all(entries.filter(Boolean).map(filesOf))).flat());
  };
}

// fetch() cannot report the progress of a request's body.
function put(url, { file, name }, bar) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    let sent = 0;
    request.open("PUT", `${url}?name=${encodeURIComponent(name)}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => {
      bar.value += loaded - sent;
      sent = loaded;
    };
    request.onloadend = () =>
      request.status === 200
        ? resolve()
        : reject(new Error(request.response?.error ?? "The connection was lost."));
    request.send(file);
  });
}

async function filesOf(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const children = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!children.length) return found.flat();
    found.push(...(await Promise.all(children.map(filesOf))));
  }
}
