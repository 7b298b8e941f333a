// Playing at one table. The server holds the game: this shows its frames, and sends back the visitor's moves.

const FEW = 4; // a verb with no more moves than this has its buttons before any card is picked
const RETRY = 2000;

let frame; // the one on show
let picked = []; // places in the hand
let advice; // the action that a hint has named
let isBusy = false;
let timer;

const tableKey = () => sessionStorage.getItem("table");
const hand = () => [...byId("table").querySelectorAll(".near .slot[data-card]")];
const verbOf = ({ action }) => action.split(":")[0];
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function request(path, message) {
  const reply = await fetch(path, message && { method: "POST", body: JSON.stringify(message) });
  const answer = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(answer.error), { status: reply.status });
  return answer;
}

// What is left of `cards` without `taken`; or null, if one of those is not among them.
function without(cards, taken) {
  const left = [...cards];
  return taken.every((card) => left.includes(card) && left.splice(left.indexOf(card), 1)) ? left : null;
}

function movesWith(places) {
  const cards = places.map((place) => hand()[place].dataset.card);
  return frame.moves.filter((move) => without(move.cards, cards));
}

function makeButton(element, press) {
  element.setAttribute("role", "button");
  element.tabIndex = 0;
  element.addEventListener("click", press);
}

function button(words, className, press) {
  const element = make("button", className, words);
  element.addEventListener("click", press);
  return element;
}

// A card that does not go with those that are picked begins a new choice.
function pick(place) {
  if (picked.includes(place)) picked = picked.filter((other) => other !== place);
  else if (movesWith([...picked, place]).length) picked.push(place);
  else if (movesWith([place]).length) picked = [place];
  drawChoices();
}

function drawChoices() {
  const takesCards = frame.moves.some(({ cards }) => cards.length);
  hand().forEach((slot, place) => {
    const isPicked = picked.includes(place);
    const fits = movesWith(frame.moves.every(({ cards }) => cards.length < 2) ? [place] : [...picked, place]).length;
    if (takesCards) slot.setAttribute("aria-pressed", isPicked);
    slot.classList.toggle("dull", takesCards && !isPicked && !fits);
  });
  const isExact = (move) => picked.length && move.cards.length === picked.length;
  const isRare = (move) => frame.moves.filter((other) => verbOf(other) === verbOf(move)).length <= FEW;
  const withCards = (picked.length ? movesWith(picked) : frame.moves.filter(isRare)).filter(({ cards }) => cards.length);
  const shown = [...withCards.sort((a, b) => a.cards.length - b.cards.length), ...frame.moves.filter(({ cards }) => !cards.length)];
  const buttons = shown.map((move) => {
    const className = `${isExact(move) ? "primary" : ""} ${move.action === advice ? "advised" : ""}`;
    return button(move.words, className, () => step(move.action));
  });
  const needsCards = !picked.length && shown.length < frame.moves.length;
  byId("moves").replaceChildren(...(needsCards ? [make("span", "", "Pick from your hand")] : []), ...buttons, ...endings());
}

function endings() {
  if (frame.state === "result") return [button("Next deal", "primary", () => step())];
  if (frame.state !== "over" && frame.state !== "failed") return [];
  const review = Object.assign(make("a", "button", "Review your moves"), {
    href: `tables/${tableKey()}/review#seat=${frame.scene.viewer}`, target: "_blank",
    onclick: () => (byId("notice").textContent = "The review opens in a new tab. It can take a minute to work out."),
  });
  const played = Number(sessionStorage.getItem("played"));
  const again = played >= (DATA.length ?? Infinity)
    ? make("span", "", "That was the last game. Thank you!")
    : button(DATA.length ? `Game ${played + 1} of ${DATA.length}` : "Play again", "primary", () => sitDown(JSON.parse(sessionStorage.getItem("asked"))));
  return frame.state === "over" ? [again, review] : [again];
}

function drawSheet() {
  const row = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)));
  const deals = frame.sheet.map((cells, deal) => row("td", [`${deal + 1}`, ...cells]));
  const heads = row("th", ["deal", ...frame.scene.seats.map(({ name }, seat) => (seat === frame.scene.viewer ? "you" : name))]);
  byId("sheet").replaceChildren(...(deals.length ? [heads, ...deals] : []));
}

// The cards that have just arrived in the hand or in the middle are marked.
function drawCards() {
  const cardsIn = (area) => [...byId("table").querySelectorAll(`${area} .slot[data-card]`)];
  const before = Object.fromEntries([".near", ".middle"].map((area) => [area, cardsIn(area).map((slot) => slot.dataset.card)]));
  const { scene, hands, game, agents } = frame;
  const own = (seat, at) => (at === scene.viewer ? { ...seat, groups: hands[byId("sort").value] ?? seat.groups } : seat);
  drawTable(game, { ...scene, seats: scene.seats.map(own) }, agents);
  for (const [area, old] of Object.entries(before)) {
    const fresh = cardsIn(area).filter(({ dataset }) => !(old.includes(dataset.card) && old.splice(old.indexOf(dataset.card), 1)));
    if (area === ".middle" || fresh.length === 1) fresh.forEach((slot) => slot.classList.add("fresh"));
  }
  picked = [];
  if (frame.moves.some(({ cards }) => cards.length)) hand().forEach((slot, place) => makeButton(slot, () => pick(place)));
  for (const stack of byId("table").querySelectorAll(".stack")) {
    const move = frame.moves.find(({ words }) => stack.textContent.startsWith(words.split(" ").at(-1)));
    if (move) makeButton(stack, () => step(move.action));
  }
  drawChoices();
  fitTable();
}

function show(next) {
  const isNewEnd = next.state === "over" && frame && frame.state !== "over";
  if (isNewEnd) sessionStorage.setItem("played", Number(sessionStorage.getItem("played")) + 1);
  [frame, advice] = [next, null];
  const { scene, state, moves } = frame;
  const sorts = Object.keys(frame.hands);
  if (sorts.length && sorts.join() !== [...byId("sort").options].map(({ value }) => value).join()) {
    byId("sort").replaceChildren(...sorts.map((name) => new Option(`By ${name}`, name, false, name === localStorage.getItem("sort"))));
  }
  document.body.className = state;
  document.title = byId("title").textContent = scene.title;
  byId("facts").textContent = scene.facts.join(" \u00b7 ");
  byId("question").textContent = frame.question || (state === "result" ? scene.news : frame.log.at(-1) ?? scene.news);
  byId("notice").textContent = "";
  byId("opinion").replaceChildren();
  const notes = state === "over" && frame.sheet.length ? [scene.news, ...frame.notes] : frame.notes;
  for (const [id, lines] of Object.entries({ notes, log: [...frame.log].reverse(), guide: frame.guide })) {
    byId(id).replaceChildren(...lines.map((line) => make("p", "", line)));
  }
  byId("hint").disabled = moves.length < 2;
  byId("panel").scrollTop = 0;
  drawSheet();
  drawCards();

  clearTimeout(timer);
  const delay = Number(byId("speed").value) * (frame.notes.length ? 2 : 1);
  if (state === "wait") step(null, delay);
  else if (moves.length === 1 && !moves[0].cards.length) timer = setTimeout(() => step(moves[0].action), 1.5 * delay);
}

// An agent thinks while the move before it is on show, for at least `delay`.
async function step(action = null, delay = 0) {
  if (isBusy) return;
  const key = tableKey();
  isBusy = true;
  clearTimeout(timer);
  const asked = request(`tables/${key}/step`, { step: frame.step, action });
  const [reply] = await Promise.allSettled([asked, pause(delay)]);
  if (key !== tableKey()) return;
  isBusy = false;
  if (reply.value) show(reply.value);
  else rejoin();
}

// After a reload, a sleep or a lost message, the server says where the game is.
async function rejoin() {
  const key = tableKey();
  try {
    const present = await request(`tables/${key}`);
    if (key === tableKey()) show(present);
  } catch (error) {
    if (key !== tableKey()) return;
    if (error.status) {
      sessionStorage.removeItem("table");
      return askForTable("Your table has been closed.");
    }
    byId("notice").textContent = "The server does not answer. Trying again\u2026";
    timer = setTimeout(rejoin, RETRY);
  }
}

async function sitDown(asked) {
  if (byId("deal").disabled) return;
  byId("deal").disabled = true;
  try {
    const [old, made] = [tableKey(), await request("tables", asked)];
    if (old) request(`tables/${old}/leave`, {}).catch(() => {});
    sessionStorage.setItem("table", made.key);
    sessionStorage.setItem("asked", JSON.stringify(asked));
    localStorage.setItem("name", asked.name);
    byId("setup").close();
    isBusy = false;
    show(made.frame);
  } catch (error) {
    askForTable(error.status ? error.message : "The server does not answer.");
  }
  byId("deal").disabled = false;
}

function askForTable(refusal = "") {
  byId("refusal").textContent = refusal;
  byId("cancel").hidden = !tableKey();
  if (!byId("setup").open) byId("setup").showModal();
}

async function hint() {
  const asked = frame;
  try {
    const opinion = await request(`tables/${tableKey()}/hint`, {});
    if (asked !== frame) return;
    byId("opinion").replaceChildren(drawRanking(opinion, opinion.by, "would:"));
    const cards = hand().map((slot) => slot.dataset.card);
    advice = opinion.best;
    picked = frame.moves.find(({ action }) => action === advice).cards.map((card) => {
      const place = cards.indexOf(card);
      cards[place] = null;
      return place;
    });
    drawChoices();
  } catch (error) {
    if (asked === frame) byId("notice").textContent = error.message;
  }
}

function moveAlong(by) {
  const targets = [...byId("table").querySelectorAll('[role="button"]')];
  const at = targets.indexOf(document.activeElement);
  targets.at(at < 0 ? Math.min(by, 0) : (at + by) % targets.length)?.focus();
}

function sortBy(index) {
  byId("sort").selectedIndex = index % byId("sort").length;
  localStorage.setItem("sort", byId("sort").value);
  drawCards();
}

const KEYS = {
  arrowleft: () => moveAlong(-1),
  arrowright: () => moveAlong(1),
  " ": () => document.activeElement.click(),
  enter: () => (byId("moves").querySelector(".primary, .advised") ?? document.activeElement).click(),
  escape: drawCards,
  h: () => byId("hint").click(),
  s: () => sortBy(byId("sort").selectedIndex + 1),
  r: () => byId("rules").showModal(),
  n: () => askForTable(),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isControls = event.target.matches("select") || (event.target.matches("button, a, summary") && [" ", "enter"].includes(key));
  const action = /^[1-9]$/.test(key) ? () => byId("moves").querySelectorAll("button, a")[key - 1]?.click() : KEYS[key];
  if (!action || !frame || isControls || event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) action();
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  sitDown(askedTable());
});
byId("setup").addEventListener("close", () => tableKey() || askForTable());
byId("cancel").addEventListener("click", () => byId("setup").close());
byId("new").addEventListener("click", KEYS.n);
byId("show-rules").addEventListener("click", KEYS.r);
byId("hint").addEventListener("click", hint);
byId("sort").addEventListener("change", ({ target }) => sortBy(target.selectedIndex));
byId("speed").addEventListener("change", ({ target }) => localStorage.setItem("speed", target.value));
byId("speed").value = localStorage.getItem("speed") ?? byId("speed").value;
byId("name").value = localStorage.getItem("name") ?? "";
if (tableKey()) rejoin();
else askForTable();
