"use strict";
// Draws the frames that page.py made. Text from a record goes in as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const { episodes, parts } = JSON.parse(byId("data").textContent);
const PLACES = { 2: ["near", "far"], 3: ["near", "right", "left"], 4: ["near", "right", "far", "left"] };
const BACK = "??";

let episode; // the one on show
let steps; // the indices of those of its frames that the viewer knows of
let step; // an index into steps
let chosenSeat = null; // whose view was asked for; null for all hands

const column = () => byId("viewer").selectedIndex;
const viewer = () => episode.viewers[column()];
const frameAt = (place) => episode.frames[steps[place]];
const differs = (place) => Boolean(opinionOn(frameAt(place).move)?.differs);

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
    const group = make(
      "div", `group ${kind}`,
      make("div", "cards", ...(slots.length ? slots : [make("div", "slot")])),
      label, owner && make("div", "owner", owner),
      ...added.map(([card, seat]) => make("div", "laid", `${card} laid off by ${seat}`)),
    );
    group.style.flexShrink = cards.length - 1;
    return group;
  });
  return make("div", "groups", ...drawn);
}

function drawSeat({ name, groups, status, team, turn }, agent, place, wilds) {
  const plate = make(
    "div", "plate",
    make("b", "", name), make("span", "agent", make("bdi", "", agent)), status,
    team && make("span", `tag ${team}`, team),
    turn && make("span", "tag turn", turn),
  );
  plate.title = agent;
  const seat = make("div", `seat ${place}`, plate, drawGroups(groups, wilds));
  seat.style.gridArea = place;
  return seat;
}

function drawOpinion({ differs, value, ranking, guesses }) {
  const verdict = `${episode.adviser} ${differs ? "disagrees" : "agrees"}`;
  const choices = ranking.map(([words, share, isPlayed]) => {
    const percent = share !== null && make("span", "", `${(100 * share).toFixed(1)}%`);
    const row = make("div", isPlayed ? "choice played" : "choice", words, percent);
    row.style.setProperty("--share", `${100 * (share ?? 1)}%`);
    return row;
  });
  const expected = value !== null && make("span", "", `value ${value < 0 ? "" : "+"}${value.toFixed(2)}`);
  const summary = make("p", "summary", make("span", differs ? "differs" : "", verdict), expected);
  return [summary, ...choices, ...guesses.map((guess) => make("p", "guess", `Believes of ${guess}`))];
}

function nameOfMove(move) {
  if (move) return `${viewer() === null ? `Move ${move.number}` : "Next"}: ${move.words}`;
  if (step < steps.length - 1) return "The deal is over";
  return episode.finished ? "The episode is over" : "The episode was left unfinished";
}

function goTo(place) {
  step = Math.max(0, Math.min(place, steps.length - 1));
  const { scenes, move } = frameAt(step);
  const [heading, middle, ...seats] = scenes[column()].map((index) => parts[index]);
  const drawn = PLACES[seats.length].map((place, offset) => {
    const seat = (heading.viewer + offset) % seats.length;
    return drawSeat(seats[seat], episode.agents[seat], place, heading.wilds);
  });
  const centre = drawGroups(middle, heading.wilds);
  centre.classList.add("middle");
  byId("table").dataset.seats = seats.length;
  byId("table").replaceChildren(...drawn, centre);

  document.title = `${heading.title} replay`;
  byId("title").textContent = heading.title;
  byId("facts").textContent = heading.facts.join(" \u00b7 ");
  byId("news").textContent = heading.news;
  byId("move").textContent = nameOfMove(move);
  byId("verdict").textContent = step === steps.length - 1 ? episode.verdict : "";
  byId("link").href = address();
  byId("opinion").replaceChildren(...(opinionOn(move) ? drawOpinion(move.opinion) : []));
  byId("slider").value = step;
  byId("position").textContent = `${step + 1} / ${steps.length}`;
}

function goToDifference() {
  const places = [...steps.keys()].filter(differs);
  goTo(places.find((place) => place > step) ?? places[0] ?? step);
}

function tick(place, text) {
  const mark = make("i", "", text);
  mark.style.left = `${(100 * place) / Math.max(steps.length - 1, 1)}%`;
  return mark;
}

function markDeals() {
  const starts = [...steps.keys()].filter((place) => frameAt(place).move && !(place && frameAt(place - 1).move));
  const numbered = starts.length <= 12;
  const ticks = starts.map((place, deal) => tick(place, numbered && `${deal + 1}`));
  byId("deals").replaceChildren(...(starts.length > 1 ? ticks : []));
}

function chooseViewer(frame) {
  steps = [...episode.frames.keys()].filter((index) => episode.frames[index].scenes[column()]);
  const marks = [...steps.keys()].filter(differs).map((place) => tick(place));
  byId("marks").replaceChildren(...marks);
  markDeals();
  byId("difference").hidden = byId("legend").hidden = !episode.adviser;
  byId("difference").disabled = !marks.length;
  byId("slider").max = steps.length - 1;
  goTo(steps.findIndex((index) => index >= frame));
}

function chooseEpisode() {
  episode = episodes[byId("episode").selectedIndex];
  const { viewers, agents } = episode;
  const names = viewers.map((seat) => (seat === null ? "All hands" : `As player_${seat}`));
  byId("viewer").replaceChildren(...names.map((name) => new Option(name)));
  // If this table lacks the chosen seat, another's view still gives away less than all hands.
  const seat = viewers.includes(chosenSeat) ? chosenSeat : viewers.find((other) => other !== null);
  byId("viewer").selectedIndex = viewers.indexOf(seat);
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

function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (key) => (/^[0-9]+$/.test(given.get(key)) ? Number(given.get(key)) : null);
  byId("episode").selectedIndex = Math.max(episodes.findIndex(({ line }) => line === number("line")), 0);
  chosenSeat = number("seat");
  chooseEpisode();
  const place = steps.findIndex((index) => episode.frames[index].move?.number >= (number("move") ?? NaN));
  goTo(place < 0 ? (number("step") ?? 1) - 1 : place);
}

const KEYS = {
  ArrowLeft: () => goTo(step - 1),
  ArrowRight: () => goTo(step + 1),
  Home: () => goTo(0),
  End: () => goTo(Infinity),
  d: goToDifference,
  D: goToDifference,
};

document.addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
byId("back").addEventListener("click", KEYS.ArrowLeft);
byId("forward").addEventListener("click", KEYS.ArrowRight);
byId("difference").addEventListener("click", goToDifference);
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
followAddress();
