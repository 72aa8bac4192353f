// The row explorer. The address holds the view, so every view can be linked to. Users' text only ever
// becomes a text node, and only one page of rows is in the document at a time.
"use strict";

const PAGE_ROWS = 10;
const FILTERS = ["candidate", "category", "metric", "show", "search"];
const OUTCOMES = ["fail", "unscored", "pass"];
const SHOWN = new Map([["failures", "fail"], ["unscored", "unscored"], ["passes", "pass"]]);

const byId = (id) => document.getElementById(id);
const explorer = byId("explorer");
const controls = explorer.querySelector("form").elements;
const sectionLinks = [...document.querySelectorAll("nav a")];
let shown = null;
let latestRequest = 0;

// The data

const loading = new Map();
const blocks = new Map();
const block = (key) => blocks.get(key);
const run = () => block("run");
const metricNamed = (name) => run().metrics.find((metric) => metric.name === name);
const evidenceOf = (candidate) => block(run().candidates.indexOf(candidate));
const notesOf = (score) => (score.notes === null ? [] : block(score.notes));

/** A block is JSON, which a large run deflates and writes as Base64. */
async function parse(text) {
  if ("[{".includes(text[0])) return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function load(...keys) {
  for (const key of keys.filter((each) => !loading.has(each))) {
    loading.set(key, parse(byId(`data-${key}`).textContent).then((value) => blocks.set(key, value)));
  }
  return Promise.all(keys.map((key) => loading.get(key)));
}

async function loadCandidate(candidate) {
  await load(run().candidates.indexOf(candidate));
  const scores = evidenceOf(candidate).sources.flatMap((source) => source.scores);
  await load(...scores.map((score) => score.notes).filter(Boolean));
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// The view

/** An address is "#section?filters". Either part may be left out. */
function partsOf(hash) {
  const [section, ...query] = hash.slice(1).split("?");
  return { section, query: query.join("?") };
}

/** The view that a query asks for. `unknown` names whatever it asks for that this run does not have. */
async function viewOf(query) {
  const asked = new URLSearchParams(query);
  const unknown = [];
  const oneOf = (name, choices) => {
    if (choices.includes(asked.get(name))) return asked.get(name);
    if (asked.has(name)) unknown.push(`${name === "show" ? "set of rows" : name} "${asked.get(name)}"`);
    return choices[0];
  };
  await load("run", "baseline");
  const candidate = oneOf("candidate", run().candidates);
  await loadCandidate(candidate);
  const view = {
    candidate,
    category: oneOf("category", ["", ...run().categories]),
    metric: oneOf("metric", run().metrics.map((metric) => metric.name)),
    show: oneOf("show", showChoices(candidate, asked.get("show"))),
    search: asked.get("search") ?? "",
    row: oneOf("row", ["", ...run().ids]),
    page: Math.max(Number.parseInt(asked.get("page"), 10) || 1, 1),
  };
  return { view, unknown };
}

function queryOf(view) {
  const stated = Object.entries(view).filter(([name, value]) => value !== "" && !(name === "page" && value === 1));
  return String(new URLSearchParams(stated));
}

const addressOf = (view) => `#rows?${queryOf(view)}`;

/** A selection that is not listed is a choice only while it is the one asked for. */
function showChoices(candidate, asked) {
  const selections = evidenceOf(candidate).selections.filter(([name, , listed]) => listed || name === asked);
  return ["all", ...SHOWN.keys(), ...selections.map(([name]) => name)];
}

// Choosing rows

/** The source that holds the view's metric, and its scores. */
function scoresIn(view) {
  const metric = metricNamed(view.metric);
  const { sources, reads } = evidenceOf(view.candidate);
  for (const source of sources) {
    const score = source.source === reads[metric.name] && source.scores.find((each) => each.metric === metric.name);
    if (score) return { metric, values: score.values, asked: source.asked };
  }
  return { metric, values: [], asked: null };
}

/** A test of whether a row's id, text, truth, answers, faults or explanations hold the words, in any case. */
function searchFor(words, sources) {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "i");
  const holds = (text) => pattern.test(text);
  const { ids, texts, truth, truths } = run();
  const inTruth = truths.map((items) => items.some(holds));
  const wordsOf = ([text, items, problem, missing, extra]) => [
    text, ...items, problem ?? "", ...missing.map((item) => `missing ${item}`), ...extra.map((item) => `extra ${item}`),
  ];
  const inAnswer = sources.map((source) => source.answers.map((answer) => wordsOf(answer).some(holds)));
  const notes = sources.flatMap((source) => source.scores).map(notesOf).filter((each) => each.length);
  return (row) =>
    inTruth[truth[row]] || holds(ids[row]) || holds(texts[row]) ||
    sources.some((source, place) => inAnswer[place][source.answer[row]]) || notes.some((each) => holds(each[row]));
}

/** The rows of a view by outcome, with the worst failures first. */
function rowsIn(view) {
  const { sources, selections } = evidenceOf(view.candidate);
  const { metric, values, asked } = scoresIn(view);
  const category = run().categories.indexOf(view.category);
  const selection = selections.find(([name]) => name === view.show);
  const found = view.search.trim() ? searchFor(view.search.trim(), sources) : () => true;
  const wanted = SHOWN.get(view.show);
  const groups = { fail: [], unscored: [], pass: [] };
  const categories = run().category;
  for (const row of selection ? selection[1] : categories.keys()) {
    if ((category >= 0 && categories[row] !== category) || (asked && !asked[row])) continue;
    if (view.row && run().ids[row] !== view.row) continue;
    const value = values[row] ?? null;
    const outcome = value === null ? "unscored" : value === metric.best ? "pass" : "fail";
    if ((!wanted || outcome === wanted) && found(row)) groups[outcome].push(row);
  }
  if (!metric.rate) groups.fail.sort((a, b) => Math.abs(values[b] - metric.best) - Math.abs(values[a] - metric.best));
  return groups;
}

// Drawing rows

function itemList(label, items, { missing = [], extra = [] } = {}) {
  const chip = (item, fault) => element("span", `item ${fault}`, fault && element("i", "", `${fault} `), item);
  const chips = items.map((item) => chip(item, extra.includes(item) ? "extra" : ""));
  if (!chips.length) chips.push(element("i", "", "nothing"));
  chips.push(...missing.map((item) => chip(item, "missing")));
  return element("p", "items", element("b", "", label), ...chips.flatMap((each) => [" ", each]));
}

function scoreText(metric, value) {
  if (value === null) return "unscored";
  if (!metric.rate) return value.toFixed(2);
  return value === 1 ? "yes" : value === 0 ? "no" : value.toFixed(2);
}

/** Sources that gave the very same answer share a panel, so a score is only beside the answer that it scored. */
function answersTo(row, sources) {
  const panels = new Map();
  for (const source of sources.filter((each) => !each.asked || each.asked[row])) {
    const answer = source.answers[source.answer[row]] ?? null;
    const key = answer ? JSON.stringify(answer) : source.source;
    if (!panels.has(key)) panels.set(key, { answer, labels: new Set(), scores: new Map() });
    const panel = panels.get(key);
    panel.labels.add(source.label);
    for (const score of source.scores) {
      panel.scores.set(score.metric, { value: score.values[row], note: notesOf(score)[row] });
    }
  }
  return [...panels.values()];
}

function answerParts([text, items, problem, missing, extra]) {
  if (run().freeText && !problem) return [element("pre", "", text)];
  const read = problem ? element("p", "problem", `Counted as a miss: ${problem}`) : itemList("Answer", items, { missing, extra });
  return [read, element("pre", "", text)];
}

/** How a row has changed since the reference run, on the view's metric, and the answer that it had then. */
function changeIn(row, view) {
  const { earlier } = evidenceOf(view.candidate);
  const [better, answer] = earlier?.changes[view.metric]?.[row] ?? [];
  if (better === undefined) return {};
  const [up, down] = metricNamed(view.metric).rate ? ["fixed", "broken"] : ["better", "worse"];
  return {
    mark: element("span", `change ${better ? "better" : "worse"}`, `${better ? up : down} since the earlier run`),
    panel: element("div", "answer earlier", element("small", "", `Earlier, in run ${earlier.run}`), ...(answer ? answerParts(answer) : [])),
  };
}

function answerPanel({ answer, labels, scores }) {
  const panel = element("div", "answer", element("small", "", `From the ${[...labels].join(", ")}`));
  if (answer) panel.append(...answerParts(answer));
  const figures = [...scores].map(([name, { value }]) => {
    const figure = element("span", "", `${name} `, element("b", "", scoreText(metricNamed(name), value)), " ");
    figure.title = metricNamed(name).meaning;
    return figure;
  });
  panel.append(answer ? element("p", "scores", ...figures) : element("p", "problem", "No answer, so unscored"));
  const notes = new Map();
  for (const [name, { note }] of scores) {
    if (note) notes.set(note, [...(notes.get(note) ?? []), name]);
  }
  for (const [note, names] of notes) {
    panel.append(element("p", "explanation", answer && element("b", "", `${names.join(", ")}: `), note));
  }
  return panel;
}

/** A row's text, after its earlier turns and before its files. A file with no thumbnail is shown by its path. */
function caseOf(row) {
  const { texts, attached } = run();
  const { turns = [], files = [] } = attached[row] ?? {};
  const shownFiles = files.map(([path, source]) => {
    if (!source.startsWith("data:image/")) return element("span", "item", path);
    return Object.assign(element("img", ""), { src: source, width: 160, alt: path, title: path });
  });
  return [
    ...turns.map(([role, text]) => element("p", "explanation", element("b", "", `${role}: `), text)),
    element("p", "row-text", texts[row]),
    ...(files.length ? [element("p", "", ...shownFiles)] : []),
  ];
}

function card(row, outcome, view) {
  const { ids, truth, truths, fields, category, categories } = run();
  const { metric, values } = scoresIn(view);
  const word = metric.rate || outcome === "unscored" ? outcome : `${metric.name} ${scoreText(metric, values[row])}`;
  const change = changeIn(row, view);
  const link = element("a", "id", ids[row]);
  link.href = addressOf({ candidate: view.candidate, metric: view.metric, row: ids[row] });
  link.title = "A link to this row alone";
  const head = element(
    "p",
    `head ${metric.rate || outcome === "unscored" ? outcome.replace("unscored", "open") : ""}`,
    link, " ", element("small", "", categories[category[row]]), " ", element("span", "outcome", word), " ", change.mark,
  );
  const facts = element("div", "", head, ...caseOf(row));
  if (!run().freeText) facts.append(itemList("Truth", truths[truth[row]]));
  else if (truths[truth[row]].length) facts.append(element("small", "", "Reference"), element("pre", "", ...truths[truth[row]]));
  for (const [name, value] of fields?.[row] ?? []) facts.append(itemList(name, value ? [value] : []));
  const [today] = answersTo(row, block("baseline").sources);
  if (today?.answer) {
    const [, items, , missing, extra] = today.answer;
    facts.append(itemList(run().baseline, items, { missing, extra }));
  }
  const answers = answersTo(row, evidenceOf(view.candidate).sources).map(answerPanel);
  return element("li", "", facts, element("div", "", ...answers, change.panel));
}

function offer(select, choices, label = (choice) => choice) {
  if (choices.length === select.length && choices.every((choice, at) => select[at].value === choice)) return;
  select.replaceChildren(...choices.map((choice) => new Option(label(choice), choice)));
}

function draw(asked, unknown) {
  const groups = unknown.length ? { fail: [], unscored: [], pass: [] } : rowsIn(asked);
  const rows = [].concat(...OUTCOMES.map((outcome) => groups[outcome]));
  const pages = Math.max(Math.ceil(rows.length / PAGE_ROWS), 1);
  const view = { ...asked, page: Math.min(asked.page, pages) };
  const first = (view.page - 1) * PAGE_ROWS;
  const outcomeAt = (at) => (at < groups.fail.length ? "fail" : at < rows.length - groups.pass.length ? "unscored" : "pass");
  const cards = rows.slice(first, first + PAGE_ROWS).map((row, at) => card(row, outcomeAt(first + at), view));
  byId("cards").replaceChildren(...cards);

  const [failed, unscored, passed] = OUTCOMES.map((outcome) => groups[outcome].length.toLocaleString("en"));
  const tally = metricNamed(view.metric).rate ? `${failed} fail, ${passed} pass` : `${failed} under full marks, ${passed} at full marks`;
  byId("count").textContent = rows.length
    ? `Rows ${first + 1} to ${first + cards.length} of ${rows.length.toLocaleString("en")}. On ${view.metric}: ${tally}, ${unscored} unscored.`
    : unknown.length
      ? `This run has no ${unknown.join(" and no ")}. The link may be for another run. Choose a filter to see its rows.`
      : "No row fits these filters.";
  byId("count").classList.toggle("problem", unknown.length > 0);
  byId("copied").textContent = "";
  byId("previous").disabled = view.page === 1;
  byId("next").disabled = view.page === pages;
  byId("permalink").href = addressOf(view);
  shown = view;

  offer(controls.candidate, run().candidates);
  offer(controls.category, ["", ...run().categories], (category) => category || "all");
  offer(controls.metric, run().metrics.map((metric) => metric.name));
  offer(controls.show, showChoices(view.candidate, view.show));
  for (const name of FILTERS) {
    if (controls[name].value !== view[name]) controls[name].value = view[name];
  }
  if (unknown.some((each) => each.startsWith("candidate"))) controls.candidate.selectedIndex = -1;
}

// Events

/** False if a later request overtook this one while its data was loading. The links to sections keep the query. */
async function show(query) {
  const request = ++latestRequest;
  explorer.ariaBusy = "true";
  const { view, unknown } = await viewOf(query);
  if (request !== latestRequest) return false;
  draw(view, unknown);
  if (query) for (const link of sectionLinks) link.hash = `${partsOf(link.hash).section}?${query}`;
  explorer.hidden = false;
  explorer.ariaBusy = "false";
  return true;
}

async function go(page) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, controls[name].value]));
  if (await show(queryOf({ ...filters, page }))) history.replaceState(null, "", addressOf(shown));
}

async function copyLink(event) {
  event.preventDefault();
  history.replaceState(null, "", addressOf(shown));
  const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  byId("copied").textContent = copied ? "Copied." : "The browser would not copy it. It is in the address bar.";
}

function reveal() {
  explorer.scrollIntoView();
  explorer.querySelector("h3").focus({ preventScroll: true });
}

async function followAddress() {
  const { section, query } = partsOf(location.hash);
  if (!query || !(await show(query))) return;
  if (section === "rows") reveal();
  else byId(section)?.scrollIntoView();
}

const turn = (pages) => go(shown.page + pages).then(reveal);

explorer.addEventListener("input", () => go(1));
explorer.addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
byId("permalink").addEventListener("click", copyLink);
addEventListener("hashchange", followAddress);
// A link to the view that is already in the address changes nothing, and so raises no event.
addEventListener("click", (event) => {
  if (!event.defaultPrevented && event.target.closest("a")?.hash === location.hash) followAddress();
});

if (partsOf(location.hash).query) followAddress();
else show("");
