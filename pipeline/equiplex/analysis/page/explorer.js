// The word explorer. A language's words are parsed when it is chosen.

const NOISE = -1;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/gu;

// By the language's text as a whole, since a Hebrew sentence may open with a Latin name.
function direction(sentences) {
  const letters = sentences.slice(0, 200).map(([text]) => text).join("").replace(/\P{L}/gu, "");
  return (letters.match(RIGHT_TO_LEFT) ?? []).length > [...letters].length / 2 ? "rtl" : "ltr";
}

function readListing(tag) {
  const source = byId(`words-${tag}`);
  const entries = JSON.parse(source.textContent);
  const sentences = entries.flatMap((entry) => entry[2]);
  return {
    words: entries.map(([[word, count, entropy, clusters, polysemy, sampled], groups]) =>
      ({ word, count, entropy, clusters, polysemy, sampled, groups })),
    sentences,
    files: entries.flatMap((entry) => entry[3]),
    measured: Number(source.dataset.measured),
    script: { lang: tag, dir: direction(sentences) },
  };
}

function quote(listing, [sentence, start, end]) {
  const [text, file, line] = listing.sentences[sentence];
  const points = [...text]; // spans count code points, not UTF-16 units
  const part = (from, to) => points.slice(from, to).join("");
  const place = [listing.files[file]?.split("/").at(-1), line].filter(Boolean).join(":");
  return html("li", {},
    html("span", { class: "sentence" }, part(0, start), html("mark", {}, part(start, end)), part(end)),
    html("small", { dir: "ltr", lang: "en", title: listing.files[file] ?? "" }, place));
}

function cluster(listing, [id, size, shown]) {
  const name = id >= 0 ? `Cluster ${id}` : id === NOISE ? "Noise" : "Not clustered";
  const count = shown.length < size ? `${shown.length} of ${whole(size)}` : whole(size);
  return html("div", { class: id < 0 ? "noise" : "cluster" },
    html("h4", {}, `${name} (${count})`),
    html("ul", listing.script, shown.map((each) => quote(listing, each))));
}

function showWord(listing, word) {
  const shown = word.groups.reduce((sum, group) => sum + group[2].length, 0);
  const facts = [
    `${whole(word.count)} in the corpus`,
    `${whole(word.sampled)} sampled`,
    shown < word.sampled && `${shown} shown`,
    word.clusters !== null && `clusters: ${whole(word.clusters)}`,
  ];
  byId("word").replaceChildren(
    html("h3", {}, html("bdi", listing.script, word.word)),
    html("p", { class: "aside" }, facts.filter(Boolean).join(" · ")),
    ...word.groups.map((group) => cluster(listing, group)));
}

function wordRow(listing, word) {
  const numbers = [word.entropy?.toFixed(2), word.polysemy?.toFixed(2), whole(word.count)];
  const row = html("tr", {},
    html("th", {}, html("button", listing.script, word.word)),
    numbers.map((text) => html("td", {}, text ?? "–")));
  row.addEventListener("click", () => {
    byId("word-list").querySelector(".on")?.classList.remove("on");
    row.classList.add("on");
    showWord(listing, word);
  });
  return row;
}

function listWords(listing) {
  const folded = (text) => text.normalize().toLowerCase();
  const [wanted, key] = [folded(byId("word-filter").value.trim()), byId("word-order").value];
  const words = listing.words.filter(({ word }) => folded(word).includes(wanted))
    .sort((a, b) => (key === "word" ? a.word.localeCompare(b.word) : b[key] - a[key]));
  const rows = words.map((word) => wordRow(listing, word));
  const heads = ["word", "entropy", "polysemy", "count"].map((text) => html("th", {}, text));
  byId("word-list").replaceChildren(html("table", {}, html("tr", {}, heads), rows));
  byId("word-count").textContent =
    `${whole(words.length)} of ${whole(listing.measured)} measured words`;
  byId("word").replaceChildren();
  rows[Math.max(words.findIndex(({ word }) => folded(word) === wanted), 0)]?.click();
}

if (byId("explorer")) {
  let listing;
  const chooseLanguage = () => {
    listing = readListing(byId("word-language").value);
    byId("word-filter").value = "";
    listWords(listing);
  };
  chooseLanguage();
  byId("word-language").addEventListener("change", chooseLanguage);
  byId("word-filter").addEventListener("input", () => listWords(listing));
  byId("word-order").addEventListener("change", () => listWords(listing));
}
