// Says who is signed in, and reloads the tab when that stops being true.

const CHECK_MS = 3000;

export default function ({ parentElement, data }) {
  if (parentElement.querySelector(".account")) return;
  const bar = document.createElement("div");
  bar.className = "account";
  bar.innerHTML = `<span></span><button type="button">Sign out</button>`;
  bar.querySelector("span").textContent = data.person;
  bar.querySelector("button").onclick = async () => {
    await fetch(`${data.api}/leave`, { method: "POST" });
    location.reload();
  };
  parentElement.append(bar);

  const timer = setInterval(async () => {
    if (!bar.isConnected) return clearInterval(timer);
    const answer = await fetch(`${data.api}/me`).catch(() => null);
    const now = answer?.ok ? await answer.json() : data;
    if (answer?.status === 401 || now.person !== data.person || now.role !== data.role) {
      location.reload();
    }
  }, CHECK_MS);
}
