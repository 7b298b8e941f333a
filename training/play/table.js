"use strict";
// Draws a table and an opinion, for the replay and for play. All text goes in as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const PLACES = { 2: ["near", "far"], 3: ["near", "right", "left"], 4: ["near", "right", "far", "left"] };
const BACK = "??";
const LISTED = 3; // the most moves that come before the belief, besides the one that is marked

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

// A `deck` is the name of a game, and its wild cards.
function drawCard(name, { game, wilds }, isAdded) {
  const svgElement = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const card = svgElement("svg");
  card.setAttribute("viewBox", "0 0 100 150");
  card.setAttribute("role", "img");
  card.setAttribute("aria-label", name === BACK ? "face down" : name);
  for (const id of [`${game}-${name}`, ...(wilds.includes(name) ? ["wild"] : [])]) {
    card.appendChild(svgElement("use")).setAttribute("href", `#${id}`);
  }
  const slot = make("div", name === BACK ? "slot down" : isAdded ? "slot added" : "slot", card);
  slot.dataset.card = name;
  return slot;
}

function drawGroups(groups, deck) {
  const drawn = groups.map(({ cards, label, kind, owner, added }) => {
    const slots = cards.map((name) => drawCard(name, deck, added.some(([card]) => card === name)));
    const fan = make("div", "cards", ...(slots.length ? slots : [make("div", "slot")]));
    const group = make("div", `group ${kind}`, fan, label, owner && make("div", "owner", owner));
    group.style.flexShrink = cards.length - 1;
    return group;
  });
  return make("div", "groups", ...drawn);
}

function drawMiddle(groups, deck) {
  const laidBy = {};
  for (const [card, seat] of groups.flatMap(({ added }) => added)) (laidBy[seat] ??= []).push(card);
  const notes = Object.keys(laidBy).map((seat) => make("span", "laid", `${laidBy[seat].join(" ")} laid off by ${seat}`));
  return make("div", "middle", drawGroups(groups, deck), ...notes);
}

function drawSeat({ name, groups, status, team, turn, said }, agent, place, deck) {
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
  const seat = make("div", `seat ${place}${out ? " out" : ""}`, plate, drawGroups(groups, deck), said && make("div", "said", said));
  seat.style.gridArea = place;
  return seat;
}

function drawTable(game, { seats, middle, viewer, wilds }, agents) {
  const drawn = PLACES[seats.length].map((place, offset) => {
    const seat = (viewer + offset) % seats.length;
    return drawSeat(seats[seat], agents[seat], place, { game, wilds });
  });
  byId("table").dataset.seats = seats.length;
  byId("table").replaceChildren(...drawn, drawMiddle(middle, { game, wilds }));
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

function drawRanking({ value, ranking, guesses }, adviser, verdict) {
  const name = make("span", "adviser", make("bdi", "", adviser));
  const summary = make("p", "summary", name, verdict, value && make("span", "value", `value ${value}`));
  const listed = ranking.filter(([, share, isMarked], rank) => isMarked || (rank < LISTED && share !== "0.0%"));
  const rest = ranking.filter((choice) => !listed.includes(choice));
  const belief = Object.entries(guesses).map(drawGuess);
  const more = `${rest.length} more ${rest.length > 1 ? "moves" : "move"}`;
  return make(
    "div", "", summary, ...listed.map(drawChoice),
    belief.length && make("h3", "", "From the others' moves, it believes:"), ...belief,
    rest.length && make("details", "", make("summary", "", more), ...rest.map(drawChoice)),
  );
}

new ResizeObserver(fitTable).observe(byId("table"), { box: "border-box" });
