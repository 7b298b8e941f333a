// The replay: it steps through the frames that page.py made.

const { episodes, parts } = DATA;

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

function drawOpinion(opinion) {
  const { differs, judgement, loss } = opinion;
  const verdict = make("b", differs ? "differs" : "", differs ? "disagrees" : "agrees");
  const drawn = drawRanking(opinion, episode.adviser, verdict);
  if (judgement) drawn.firstChild.after(make("div", loss ? "judgement differs" : "judgement", judgement));
  return drawn;
}

// The totals of the seats on view, and their mistakes, the worst first.
function drawReview() {
  const opinionAt = (place) => opinionOn(frameAt(place).move);
  const mistakes = placesWhere((place) => opinionAt(place)?.loss).sort((a, b) => opinionAt(b).loss - opinionAt(a).loss);
  const totals = Object.entries(episode.totals).filter(([seat]) => [null, Number(seat)].includes(viewer()));
  const rows = mistakes.map((place) => {
    const row = make("button", "mistake", make("b", "", frameAt(place).move.words), opinionAt(place).judgement.replace("A mistake: i", "I"));
    row.addEventListener("click", () => goTo(place));
    return row;
  });
  byId("review").hidden = !totals.length;
  byId("costs").replaceChildren(...totals.map(([, sentence]) => make("p", "", sentence)), ...rows);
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
  drawTable(episode.game, { ...heading, middle, seats }, episode.agents);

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
    ? `This view has the agent's opinion only at the moves of player_${episode.advised ?? viewer()}.` : "";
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
  drawReview();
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
followAddress();
