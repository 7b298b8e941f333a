"use strict";
// Draws the frames that page.py made. Text from a record goes in as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const { episodes, parts } = JSON.parse(byId("data").textContent);
const PLACES = { 2: ["near", "far"], 3: ["near", "right", "left"], 4: ["near", "right", "far", "left"] };
const BACK = "??";
const LISTED = 3; // the most moves that come before the belief, besides the one that was played

let episode; // the one on show
let steps; // the indices of those of its frames that the viewer knows of
let step; // an index into steps
let stops; // for "result" and for "difference", the steps that its buttons jump to
let chosenSeat = null; // whose view was asked for; null for all hands

const column = () => byId("viewer").selectedIndex;
const viewer = () => episode.viewers[column()];
const frameAt = (place) => episode.frames[steps[place]];
const placesWhere = (holds) => [...steps.keys()].filter(holds);

function opinionOn(move) {
  return move && (viewer() === null || viewer() === move.seat) ? move.opinion : null;
}

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function drawCard(name, wilds, isAdded) {
  const svgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const card = svgElement("svg");
  card.setAttribute("viewBox", "0 0 100 150");
  card.setAttribute("role", "img");
  card.setAttribute("aria-label", name === BACK ? "face down" : name);
  for (const id of [`${episode.game}-${name}`, ...(wilds.includes(name) ? ["wild"] : [])]) {
    card.appendChild(svgElement("use")).setAttribute("href", `#${id}`);
  }
  return make("div", name === BACK ? "slot down" : isAdded ? "slot added" : "slot", card);
}

function drawGroups(groups, wilds) {
  const drawn = groups.map(({ cards, label, kind, owner, added }) => {
    const slots = cards.map((name) => drawCard(name, wilds, added.some(([card]) => card === name)));
    const fan = make("div", "cards", ...(slots.length ? slots : [make("div", "slot")]));
    const group = make("div", `group ${kind}`, fan, label, owner && make("div", "owner", owner));
    group.style.flexShrink = cards.length - 1;
    return group;
  });
  return make("div", "groups", ...drawn);
}

function drawMiddle(groups, wilds) {
  const laidBy = {};
  for (const [card, seat] of groups.flatMap(({ added }) => added)) (laidBy[seat] ??= []).push(card);
  const notes = Object.keys(laidBy).map((seat) => make("span", "laid", `${laidBy[seat].join(" ")} laid off by ${seat}`));
  return make("div", "middle", drawGroups(groups, wilds), ...notes);
}

function drawSeat({ name, groups, status, team, turn }, agent, place, wilds) {
  const clauses = status.split(", ");
  const out = clauses.find((clause) => /^out\b/.test(clause));
  const plate = make(
    "div", "plate",
    make("b", "", name), make("span", "agent", make("bdi", "", agent)),
    clauses.filter((clause) => clause !== out).join(", "),
    out && make("span", "tag gone", out),
    team && make("span", `tag ${team}`, team),
    turn && make("span", "tag turn", turn),
  );
  plate.title = agent;
  const seat = make("div", `seat ${place}${out ? " out" : ""}`, plate, drawGroups(groups, wilds));
  seat.style.gridArea = place;
  return seat;
}

// The table has a part of the screen to itself. Where a scene needs more, its cards shrink.
// On a screen too small even for that, it scrolls to the seat that moves.
function fitTable() {
  const table = byId("table");
  for (let percent = 100; percent >= 50; percent -= 5) {
    table.style.setProperty("--fit", percent / 100);
    if (table.scrollHeight <= table.clientHeight) break;
  }
  table.querySelector(".seat:has(.turn)")?.scrollIntoView({ block: "nearest" });
}

function drawChoice([words, share, isPlayed]) {
  const row = make("div", isPlayed ? "choice played" : "choice", words, share && make("span", "", share));
  row.style.setProperty("--share", share ?? "100%");
  return row;
}

function drawGuess([seat, cards]) {
  const held = cards.map(([card, believed, uniform]) =>
    make("span", "held", make("b", "", card), make("span", "", believed), make("small", "", `${uniform} by chance`)));
  const nothing = make("small", "nothing", "no card is much likelier than by chance");
  return make("div", "guess", make("span", "", `${seat} holds`), ...(held.length ? held : [nothing]));
}

function drawOpinion({ differs, value, ranking, guesses }) {
  const name = make("span", "adviser", make("bdi", "", episode.adviser));
  const verdict = make("b", differs ? "differs" : "", differs ? "disagrees" : "agrees");
  const summary = make("p", "summary", name, verdict, value && make("span", "value", `value ${value}`));
  const listed = ranking.filter(([, share, isPlayed], rank) => isPlayed || (rank < LISTED && share !== "0.0%"));
  const rest = ranking.filter((choice) => !listed.includes(choice));
  const belief = Object.entries(guesses).map(drawGuess);
  const more = `${rest.length} more ${rest.length > 1 ? "moves" : "move"}`;
  return make(
    "div", "", summary, ...listed.map(drawChoice),
    belief.length && make("h3", "", "From the others' moves, it believes:"), ...belief,
    rest.length && make("details", "", make("summary", "", more), ...rest.map(drawChoice)),
  );
}

function nameOfMove(move) {
  if (move) return `${viewer() === null ? `Move ${move.number}` : "Next"}: ${move.words}`;
  if (step < steps.length - 1) return "The deal is over";
  return episode.finished ? "The episode is over" : episode.verdict;
}

function goTo(place) {
  step = Math.max(0, Math.min(place, steps.length - 1));
  const { scenes, move } = frameAt(step);
  const [heading, middle, ...seats] = scenes[column()].map((index) => parts[index]);
  const drawn = PLACES[seats.length].map((place, offset) => {
    const seat = (heading.viewer + offset) % seats.length;
    return drawSeat(seats[seat], episode.agents[seat], place, heading.wilds);
  });
  byId("table").dataset.seats = seats.length;
  byId("table").replaceChildren(...drawn, drawMiddle(middle, heading.wilds));

  document.title = `${heading.title} replay`;
  byId("title").textContent = heading.title;
  byId("facts").textContent = heading.facts.join(" \u00b7 ");
  byId("link").href = address();

  const opinion = opinionOn(move);
  document.body.classList.toggle("advised", Boolean(episode.adviser && move));
  byId("notice").textContent = "";
  byId("news").textContent = heading.news;
  byId("move").textContent = nameOfMove(move);
  byId("verdict").textContent = episode.finished && step === steps.length - 1 ? episode.verdict : "";
  byId("opinion").replaceChildren(opinion ? drawOpinion(opinion) : "");
  byId("unasked").textContent = episode.adviser && move && !opinion
    ? `This view has the agent's opinion only at the moves of player_${viewer()}.` : "";
  byId("panel").scrollTop = 0;

  byId("slider").value = step;
  byId("position").textContent = `${step + 1} / ${steps.length}`;
  for (const [kind, places] of Object.entries(stops)) {
    const number = places.indexOf(step) + 1;
    byId(`${kind}-count`).textContent = number ? `${number} of ${places.length}` : `${places.length} in all`;
  }
  fitTable();
}

// To the next or the previous stop of a kind. Past the last comes the first.
function jump(kind, isBackward) {
  const places = isBackward ? [...stops[kind]].reverse() : stops[kind];
  goTo(places.find((place) => (isBackward ? place < step : place > step)) ?? places[0] ?? step);
}

function tick(place) {
  const mark = make("i", "");
  mark.style.left = `${(100 * place) / Math.max(steps.length - 1, 1)}%`;
  return mark;
}

// Each deal gets a tick, and its number too where that is clear of the number before.
function markDeals() {
  const starts = placesWhere((place) => frameAt(place).move && !(place && frameAt(place - 1).move));
  const ticks = starts.length > 1 ? starts.map(tick) : [];
  byId("deals").replaceChildren(...ticks);
  let taken = -Infinity;
  ticks.forEach((mark, deal) => {
    mark.textContent = deal + 1;
    const { left, right } = mark.getBoundingClientRect();
    if (left < taken + 5) mark.textContent = "";
    else taken = right;
  });
}

function chooseViewer(frame) {
  steps = [...episode.frames.keys()].filter((index) => episode.frames[index].scenes[column()]);
  stops = {
    result: placesWhere((place) => !frameAt(place).move && (episode.finished || place < steps.length - 1)),
    difference: placesWhere((place) => opinionOn(frameAt(place).move)?.differs),
  };
  for (const [kind, places] of Object.entries(stops)) {
    byId(kind).disabled = byId(`previous-${kind}`).disabled = !places.length;
  }
  byId("marks").replaceChildren(...stops.difference.map(tick));
  byId("slider").max = steps.length - 1;
  markDeals();
  goTo(steps.findIndex((index) => index >= frame));
}

function chooseEpisode() {
  episode = episodes[byId("episode").selectedIndex];
  const { viewers, agents, adviser, frames } = episode;
  const names = viewers.map((seat) => (seat === null ? "All hands" : `As player_${seat}`));
  byId("viewer").replaceChildren(...names.map((name) => new Option(name)));
  // If this table lacks the chosen seat, another's view still gives away less than all hands.
  const seat = viewers.includes(chosenSeat) ? chosenSeat : viewers.find((other) => other !== null);
  byId("viewer").selectedIndex = viewers.indexOf(seat);
  byId("differences").hidden = byId("legend").hidden = !adviser;
  byId("belief-legend").hidden = !frames.some(({ move }) => Object.keys(move?.opinion?.guesses ?? {}).length);
  byId("players").replaceChildren(...agents.map((name, at) => make("p", "", `player_${at}: ${name}`)));
  byId("guide").replaceChildren(...episode.guide.map((paragraph) => make("p", "", paragraph)));
  byId("source").textContent = episode.source;
  chooseViewer(0);
}

// The place is kept in the address, as #line=3&move=17 or #line=3&seat=0&step=12.
function address() {
  const move = viewer() === null && frameAt(step).move;
  const seat = viewer() === null ? "" : `&seat=${viewer()}`;
  return `#line=${episode.line}${seat}&${move ? `move=${move.number}` : `step=${step + 1}`}`;
}

// Goes as far as the address is right, and says which part of it is not in the page.
function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (key) => (/^[0-9]+$/.test(given.get(key)) ? Number(given.get(key)) : NaN);
  let missing;
  const find = (key, numbers) => {
    if (missing || !given.has(key)) return 0;
    const index = numbers.indexOf(number(key));
    if (index < 0) missing = `${key} ${given.get(key).slice(0, 20)}`;
    return Math.max(index, 0);
  };
  byId("episode").selectedIndex = find("line", episodes.map(({ line }) => line));
  chosenSeat = given.has("seat") ? number("seat") : null;
  chooseEpisode();
  find("seat", episode.viewers);
  const places = [...steps.keys()];
  goTo(find("move", places.map((place) => frameAt(place).move?.number)) || find("step", places.map((place) => place + 1)));
  const view = viewer() === null ? "" : `, as player_${viewer()} saw it`;
  if (missing) byId("notice").textContent = `There is no ${missing} here. This is the start of line ${episode.line}${view}.`;
}

async function copyLink(event) {
  event.preventDefault();
  const link = byId("link").href;
  try {
    await navigator.clipboard.writeText(link);
    byId("notice").textContent = "The link is copied.";
  } catch {
    byId("notice").replaceChildren("The browser would not copy the link. It is ", make("kbd", "", link));
  }
  byId("panel").scrollTop = 0;
}

const KEYS = {
  arrowleft: () => goTo(step - 1),
  arrowright: () => goTo(step + 1),
  home: () => goTo(0),
  end: () => goTo(Infinity),
  d: (event) => jump("difference", event.shiftKey),
  r: (event) => jump("result", event.shiftKey),
};

document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action(event);
});
byId("back").addEventListener("click", KEYS.arrowleft);
byId("forward").addEventListener("click", KEYS.arrowright);
for (const kind of ["result", "difference"]) {
  byId(kind).addEventListener("click", () => jump(kind, false));
  byId(`previous-${kind}`).addEventListener("click", () => jump(kind, true));
}
byId("link").addEventListener("click", copyLink);
byId("slider").addEventListener("input", (event) => goTo(Number(event.target.value)));
byId("viewer").addEventListener("change", () => {
  chosenSeat = viewer();
  chooseViewer(steps[step]);
});
byId("episode").addEventListener("change", chooseEpisode);
byId("episode").append(...episodes.map(({ line }) => new Option(`Line ${line}`)));
for (const type of ["click", "keyup", "change"]) {
  // Not at each step of a drag or a held key: browsers limit how often an address may change.
  document.addEventListener(type, () => location.hash === address() || history.replaceState(null, "", address()));
}
window.addEventListener("hashchange", followAddress);
new ResizeObserver(markDeals).observe(byId("track"));
new ResizeObserver(fitTable).observe(byId("table"), { box: "border-box" });
followAddress();
