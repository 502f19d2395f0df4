// The function report's tables of predictions and terms. table.js comes first.
"use strict";

const UNLISTED_SHOWN = 8;

const named = (id, ...names) => [
  element("b", {}, id), " ", element("span", { className: "muted" }, names.filter(Boolean).join(" · ")),
];
const searchable = (...columns) => columns[0].map((_, row) => columns.map((column) => column[row]).join("\n").toLowerCase());
const words = (input) => input.value.toLowerCase().split(/[\s,;]+/).filter(Boolean);
const twoDigits = (value) => fixed(value, 2);
// So that no row seems to reach a threshold that it misses.
const roundedDown = (value) => twoDigits(value && Math.floor(100 * value + 1e-6) / 100);

// For each list of texts, which hold the word. It must start one of their words, so that "biotic" does not
// find "abiotic". Only if none does may it stand anywhere.
function holding(word, ...lists) {
  const start = new RegExp(`(?<![a-z0-9])${word.replace(/[^\w]/g, "\\$&")}`);
  const found = lists.map((list) => list.map((text) => start.test(text)));
  return found.some((each) => each.includes(true)) ? found : lists.map((list) => list.map((text) => text.includes(word)));
}

// A gene's ID in place of that of its isoform, such as Sotub01g008870.1.1.
function withoutIsoform(word, ids) {
  for (let stem = word, before; stem !== before; [before, stem] = [stem, stem.replace(/[._-][a-z]{0,4}\d{0,3}$/, "")]) {
    if (ids.has(stem)) return stem;
  }
  return word;
}

// Gives a function from words to a match for each: the genes that hold it, itself or through a homolog, and the terms.
function searcher({ genes, terms, homologs, pairs }) {
  const lists = [searchable(genes.gene, genes.symbol, genes.description, genes.aliases), searchable(terms.term, terms.name),
    searchable(homologs.homolog, homologs.symbol, homologs.description, homologs.aliases)];
  const ids = new Set(genes.gene.concat(homologs.homolog).map((id) => id.toLowerCase()));
  return (asked) => asked.map((word) => {
    const [inGene, inTerm, inHomolog] = holding(withoutIsoform(word, ids), ...lists);
    const through = new Map();
    pairs.homolog.forEach((homolog, pair) => inHomolog[homolog] && through.set(pairs.gene[pair], homolog));
    return { inGene, inTerm, through };
  });
}

function precisionBar(value) {
  if (value === null) return "–";
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--filled", `${100 * value}%`);
  return [bar, roundedDown(value)];
}

function mainEvidence(text, weak) {
  if (weak) return element("span", { className: "muted" }, "weak lead");
  const [first, ...others] = text.split("; ");
  return [first, element("span", { className: "muted" }, others.length ? ` +${others.length} more` : "")];
}

function domainColumn(verdicts) {
  const order = ["agree", "differ", "no reference", "no domains"];
  const key = () => (row) => order.indexOf(verdicts[row]);
  return { title: "Domains", key, cell: (row) => verdicts[row] };
}

function pathItem(paths, path) {
  const url = paths.url[path] ?? "";
  const link = /^https?:\/\//.test(url)
    ? [" ", element("a", { href: url, target: "_blank", rel: "noreferrer" }, "source")]
    : [];
  return element("dd", {}, paths.text[path], ...link);
}

function evidence({ genes, terms, predictions, paths }, row) {
  const [gene, term] = [predictions.gene[row], predictions.term[row]];
  const own = indices(paths.prediction).filter((path) => paths.prediction[path] === row);
  const layers = [...new Set(own.map((path) => paths.layer[path]))].flatMap((layer) => [
    element("dt", {}, layer),
    ...own.filter((path) => paths.layer[path] === layer).map((path) => pathItem(paths, path)),
  ]);
  const traced = Number(byId("packed").dataset.traced);
  let lead = "For the paths in full";
  if (row >= traced) {
    lead = `To stay small, this file holds paths only for the ${count(traced)} most precise predictions. For this one’s`;
  } else if (own.every((path) => paths.layer[path] === "domains")) {
    lead = "No path in its main layers leads straight to a gene of the term: the score comes from longer walks. For the other layers";
  }
  return [
    element("p", {}, `Candidate ${count(predictions.rank[row])} for ${terms.term[term]}, with a score of ` +
      `${fixed(predictions.score[row], 3)}. On held-out known genes, such a score had a precision of ` +
      `${roundedDown(predictions.held_out_precision[row])}. The term has ${count(terms.positives[term])} annotated genes and a ` +
      `held-out AP of ${twoDigits(terms.ap[term])}.`),
    predictions.mixed_family[row] ? element("p", {}, "Take care: the known genes of its homolog group have unrelated functions.") : "",
    element("p", {}, element("b", {}, "Layers: "), predictions.evidence[row] || "none stands out"),
    element("dl", {}, ...layers),
    element("p", { className: "muted" }, `${lead}, run this in the report’s folder: `,
      element("code", {}, `geneloom explain ${genes.quoted[gene] || genes.gene[gene]} ${terms.quoted[term] || terms.term[term]} --out .`)),
  ];
}

// Says why genes that the search found have no row in the table.
function showUnlisted({ genes, predictions }, matches, rows, geneCell) {
  const shown = new Set(rows.map((row) => predictions.gene[row]));
  const isFound = (gene) => matches.every((match) => match.inGene[gene] || match.through.has(gene));
  const found = matches.length ? indices(genes.gene).filter((gene) => !shown.has(gene) && isFound(gene)) : [];
  const why = (gene) => {
    if (predictions.gene.includes(gene)) return "It has predictions, which the filters above hide.";
    if (genes.known[gene]) return `It is annotated with ${genes.known[gene]}. The table lists only genes of unknown function.`;
    return "Its function is unknown, and its evidence is too weak for any term.";
  };
  const items = found.slice(0, UNLISTED_SHOWN).map((gene) => element("li", {}, ...geneCell(gene), element("br", {}), why(gene)));
  const heading = `${count(found.length)} matching ${found.length > 1 ? "genes are" : "gene is"} not in the table` +
    (found.length > items.length ? `; the first ${items.length}:` : ":");
  byId("unlisted").replaceChildren(...(found.length ? [element("p", {}, heading), element("ul", {}, ...items)] : []));
}

// The address keeps the filters and the order, so that a reload or a bookmark shows the same rows.
function keepInAddress(controls, table) {
  const sort = table.sorted ? `${table.rising ? "" : "-"}${table.sorted.title}` : "";
  const fields = [...controls.map((control) => [control.name, control.value]), ["sort", sort]];
  const address = new URL(location);
  address.search = new URLSearchParams(fields.filter(([, value]) => value));
  history.replaceState(null, "", address);
}

function showPredictions(data) {
  const { genes, terms, homologs, pairs, predictions, support } = data;
  const firstHomolog = new Map(indices(pairs.gene).reverse().map((pair) => [pairs.gene[pair], pairs.homolog[pair]]));
  let matches = [];
  function geneCell(gene) {
    const found = matches.map((match) => match.through.get(gene)).find((homolog) => homolog !== undefined);
    const homolog = found ?? (genes.description[gene] ? undefined : firstHomolog.get(gene));
    const kin = homolog === undefined ? "" : `homolog of ${[homologs.symbol[homolog] || homologs.homolog[homolog],
      homologs.description[homolog]].filter(Boolean).join(", ")}`;
    return named(genes.gene[gene], genes.symbol[gene], genes.description[gene], kin);
  }
  function record(row) {
    const [gene, term] = [predictions.gene[row], predictions.term[row]];
    const own = Object.fromEntries(Object.entries(predictions).map(([column, values]) => [column, values[row]]));
    const names = { gene: genes.gene[gene], term: terms.term[term], term_name: terms.name[term] };
    return { ...names, ...own, ...names, symbol: genes.symbol[gene], description: genes.description[gene] };
  }
  function toggle(row, line) {
    if (!line.classList.toggle("open")) return line.nextSibling.remove();
    line.after(element("tr", { className: "evidence" }, element("td", { colSpan: line.cells.length }, ...evidence(data, row))));
  }

  const asked = new URLSearchParams(location.search);
  const controls = ["prediction-search", "prediction-term", "prediction-least", "prediction-basis"].map(byId);
  const [search, chosen, least, basis] = controls;
  const table = new Table(byId("prediction-table"), predictions.gene.length, [
    texts("Gene", genes.gene, geneCell, (row) => predictions.gene[row]),
    texts("Term", terms.term, (term) => named(terms.term[term], terms.name[term]), (row) => predictions.term[row]),
    numbers("Precision", predictions.precision, precisionBar),
    numbers("Rank", predictions.rank, count, false),
    texts("Basis", predictions.basis),
    { title: "Main evidence", cell: (row) => mainEvidence(predictions.evidence[row], support.weak[row]) },
    ...(predictions.domains ? [domainColumn(predictions.domains)] : []),
  ], { onChoose: toggle, download: { name: "predictions.tsv", record }, onChange: () => keepInAddress(controls, table) });

  const place = places(terms.term);
  for (const term of indices(terms.term).sort((a, b) => place[a] - place[b])) {
    chosen.add(new Option(`${terms.term[term]} ${terms.name[term]}`, terms.term[term]));
  }
  const find = searcher(data);
  function update() {
    matches = find(words(search));
    const floor = Number(least.value);
    // A chosen term shows each gene's best row for it or for a term below it.
    const below = new Set(terms.below[terms.term.indexOf(chosen.value)]);
    const best = new Map();
    predictions.term.forEach((term, row) => below.has(term) && !best.has(predictions.gene[row]) && best.set(predictions.gene[row], row));
    const holds = (match, row) => match.inGene[predictions.gene[row]] || match.inTerm[predictions.term[row]];
    table.filter(
      (row) => predictions.precision[row] >= floor && (!chosen.value || best.get(predictions.gene[row]) === row) &&
        (!basis.value || predictions.basis[row] === basis.value) &&
        matches.every((match) => holds(match, row) || match.through.has(predictions.gene[row])),
      (row) => matches.every((match) => holds(match, row)),
    );
    showUnlisted(data, matches, table.rows, geneCell);
  }
  for (const control of controls) Object.assign(control, { value: asked.get(control.name) ?? "", oninput: update });
  update();
  const sorted = table.columns.find((column) => column.key && column.title === asked.get("sort")?.replace(/^-/, ""));
  if (sorted) table.sort(sorted, !asked.get("sort").startsWith("-"));

  return function showTerm(term, floor = "") {
    [search.value, chosen.value, least.value, basis.value] = ["", term, floor, ""];
    update();
    byId("predictions").scrollIntoView();
    chosen.focus({ preventScroll: true });
  };
}

function showTerms({ terms }, showTerm) {
  const fields = ["term", "name", "positives", "confident", "ap", "baseline_ap", "auc"];
  const record = (term) => Object.fromEntries(fields.map((field) => [field, terms[field][term]]));
  const table = new Table(byId("term-table"), terms.term.length, [
    texts("Term", terms.term, (term) => named(terms.term[term], terms.name[term])),
    numbers("Annotated genes", terms.positives, count),
    numbers("Confident predictions", terms.confident, count),
    numbers("AP", terms.ap, twoDigits),
    numbers("Best baseline’s AP", terms.baseline_ap, twoDigits),
    numbers("AUC", terms.auc, twoDigits),
  ], { onChoose: (term) => showTerm(terms.term[term]), download: { name: "terms.tsv", record } });
  const [search, all] = [byId("term-search"), searchable(terms.term, terms.name)];
  search.oninput = () => {
    const matches = words(search).map((word) => holding(word, all)[0]);
    table.filter((term) => matches.every((match) => match[term]));
  };
  search.oninput();
}

async function main() {
  const packed = atob(byId("packed").textContent);
  const bytes = new Uint8Array(packed.length).map((_, at) => packed.charCodeAt(at));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const showTerm = showPredictions(data);
  showTerms(data, showTerm);
  for (const link of document.querySelectorAll("[data-term]")) {
    link.addEventListener("click", () => showTerm(link.dataset.term, link.dataset.least));
  }
  byId("waiting").remove();
}

main();
