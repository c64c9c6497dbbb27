// Chosen and dropped files, each named by its path, since samples may be named after folders.

// The reader passes over a folder's other by-products. These are too large or too many to send.
const UNWANTED = /(^|\/)(\.|(aux_info|libParams|logs)\/)|\.(ba[mi]|cram|f(ast)?q(\.gz)?|h5|json)$/i;

const entry = (file, name) => ({ file, name, size: file.size });
const wanted = ({ name }) => !name.includes("/") || !UNWANTED.test(name.replace(/^[^/]*/, ""));
const inOrder = (entries) => entries.filter(wanted).sort((a, b) => a.name.localeCompare(b.name));

export function picked(input) {
  const entries = [...input.files].map((file) => entry(file, file.webkitRelativePath || file.name));
  return input.webkitdirectory ? inOrder(entries) : entries;
}

async function inside(item) {
  if (item.isFile) return [entry(await new Promise(item.file.bind(item)), item.fullPath.slice(1))];
  const reader = item.createReader();
  const next = () => new Promise(reader.readEntries.bind(reader));
  const items = [];
  for (let batch = await next(); batch.length; batch = await next()) items.push(...batch);
  return inOrder((await Promise.all(items.map(inside))).flat());
}

export async function dropped(transfer) {
  // The items are gone once the event is over, so they are taken before any wait.
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const found = items.map((item) => {
    const [folder, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return folder?.isDirectory ? inside(folder) : [entry(file, file.name)];
  });
  return (await Promise.all(found)).flat();
}
