"use strict";
// Draws the frames that page.py made. Text from a record goes in as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const { episodes, parts } = JSON.parse(byId("data").textContent);
const PLACES = { 2: ["near", "far"], 3: ["near", "right", "left"], 4: ["near", "right", "far", "left"] };
const BACK = "??";

let episode; // the one on show
let steps; // the indices of those of its frames that the viewer knows of
let step; // an index into steps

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

function drawCard(name, wilds) {
  const svgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const card = svgElement("svg");
  card.setAttribute("viewBox", "0 0 100 150");
  card.setAttribute("role", "img");
  card.setAttribute("aria-label", name === BACK ? "face down" : name);
  for (const id of [`${episode.game}-${name}`, ...(wilds.includes(name) ? ["wild"] : [])]) {
    card.appendChild(svgElement("use")).setAttribute("href", `#${id}`);
  }
  return make("div", name === BACK ? "slot down" : "slot", card);
}

function drawGroups(groups, wilds) {
  const drawn = groups.map(({ cards, label, kind }) => {
    const slots = cards.length ? cards.map((name) => drawCard(name, wilds)) : [make("div", "slot")];
    const group = make("div", `group ${kind}`, make("div", "cards", ...slots), label);
    group.style.flexShrink = cards.length - 1;
    return group;
  });
  return make("div", "groups", ...drawn);
}

function drawSeat({ name, groups, status, team, turn }, agent, place, wilds) {
  const plate = make(
    "div", "plate",
    make("b", "", name), make("span", "agent", agent), status,
    team && make("span", `tag ${team}`, team),
    turn && make("span", "tag turn", turn),
  );
  plate.title = agent;
  const seat = make("div", `seat ${place}`, plate, drawGroups(groups, wilds));
  seat.style.gridArea = place;
  return seat;
}

function drawOpinion({ differs, value, ranking }) {
  const verdict = `${episode.adviser} ${differs ? "disagrees" : "agrees"}`;
  const choices = ranking.map(([words, share, isPlayed]) => {
    const percent = share !== null && make("span", "", `${(100 * share).toFixed(1)}%`);
    const row = make("div", isPlayed ? "choice played" : "choice", words, percent);
    row.style.setProperty("--share", `${100 * (share ?? 1)}%`);
    return row;
  });
  const expected = value === null ? [] : [make("p", "", `value ${value < 0 ? "" : "+"}${value.toFixed(2)}`)];
  return [make("p", differs ? "differs" : "", verdict), ...expected, ...choices];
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
  byId("opinion").replaceChildren(...(opinionOn(move) ? drawOpinion(move.opinion) : []));
  byId("slider").value = step;
  byId("position").textContent = `${step + 1} / ${steps.length}`;
}

function goToDifference() {
  const places = [...steps.keys()].filter(differs);
  goTo(places.find((place) => place > step) ?? places[0] ?? step);
}

function chooseViewer(frame) {
  steps = [...episode.frames.keys()].filter((index) => episode.frames[index].scenes[column()]);
  const marks = [...steps.keys()].filter(differs).map((place) => {
    const mark = make("i", "");
    mark.style.left = `${(100 * place) / (steps.length - 1)}%`;
    return mark;
  });
  byId("marks").replaceChildren(...marks);
  byId("difference").hidden = !episode.adviser;
  byId("difference").disabled = !marks.length;
  byId("slider").max = steps.length - 1;
  goTo(steps.findIndex((index) => index >= frame));
}

function chooseEpisode() {
  episode = episodes[byId("episode").selectedIndex];
  const names = episode.viewers.map((seat) => (seat === null ? "All hands" : `As player_${seat}`));
  byId("viewer").replaceChildren(...names.map((name) => new Option(name)));
  byId("guide").replaceChildren(...episode.guide.map((paragraph) => make("p", "", paragraph)));
  byId("source").textContent = episode.source;
  chooseViewer(0);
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
byId("viewer").addEventListener("change", () => chooseViewer(steps[step]));
byId("episode").addEventListener("change", chooseEpisode);
byId("episode").append(...episodes.map(({ line }) => new Option(`Line ${line}`)));
chooseEpisode();
