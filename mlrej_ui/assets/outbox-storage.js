// Where unsent operations outlast the tab and the browser. localStorage can lose writes in a crash.

const STORE = "operations";
let opened;

function open() {
  const request = indexedDB.open("mlrej-outbox", 1);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE, { keyPath: "id" });
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function transact(mode, act) {
  const database = await (opened ??= open());
  const transaction = database.transaction(STORE, mode, { durability: "strict" });
  const request = act(transaction.objectStore(STORE));
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export const readAll = () => transact("readonly", (store) => store.getAll());
export const put = (record) => transact("readwrite", (store) => store.put(record));
export const remove = (ids) =>
  transact("readwrite", (store) => ids.forEach((id) => store.delete(id)));
