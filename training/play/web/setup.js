// The form that asks for a table. DATA has the command's own choices, and what each game offers.

const TITLES = { chinchon: "Chinchón", sasaki: "Sasaki (44A)" };
const YOU = "";
const offered = () => DATA.games[byId("game").value];
const seatMenus = () => [...byId("seats").querySelectorAll("select")];

function drawOption({ name, doc, choices, low, high, count }, value) {
  const input = make(choices ? "select" : "input", "");
  if (choices) {
    const words = (choice) => ({ true: "yes", false: "no" })[choice] ?? choice;
    input.append(...choices.map((choice) => new Option(words(choice), JSON.stringify(choice), false, choice === value)));
  } else if (count) {
    input.value = value.join(" ");
  } else {
    Object.assign(input, { type: "number", min: low, max: high, required: true, value });
  }
  input.name = name;
  return make("label", "", name.replaceAll("_", " "), input, make("small", "", doc.replaceAll("`", "")));
}

function chosenRules() {
  const inputs = [...byId("options").querySelectorAll("[name]")];
  const read = (input) => (input.type === "text" ? input.value : JSON.parse(input.value || "null"));
  return Object.fromEntries(inputs.map((input) => [input.name, read(input)]));
}

// Exactly one seat is the visitor's. Choosing another swaps the two.
function drawSeats(lineUp) {
  const count = chosenRules().num_players ?? offered().seats;
  const usual = lineUp.find((agent) => agent !== YOU);
  const seated = Array.from({ length: count }, (_, seat) => lineUp[seat] ?? usual);
  if (!seated.includes(YOU)) seated[0] = YOU;
  byId("seats").replaceChildren(...seated.map((agent, seat) => {
    const menu = make("select", "", new Option("you", YOU), ...offered().agents.map((name) => new Option(name, name)));
    menu.value = agent;
    menu.addEventListener("change", () => {
      const other = menu.value === YOU ? seated.indexOf(YOU) : seated[seat] === YOU ? (seat + 1) % count : null;
      if (other !== null) seated[other] = seated[seat];
      seated[seat] = menu.value;
      seatMenus().forEach((each, at) => (each.value = seated[at]));
    });
    return make("label", "", `player_${seat}`, menu);
  }));
}

function drawRules(rules) {
  byId("options").replaceChildren(...offered().options.map((option) => drawOption(option, rules[option.name])));
}

function chooseGame() {
  const { rules, presets, seats } = offered();
  const isCommands = byId("game").value === DATA.game;
  byId("presets").hidden = Object.keys(presets).length < 2;
  byId("preset").replaceChildren(new Option("", ""), ...Object.keys(presets).map((name) => new Option(name)));
  drawRules(rules);
  const others = Array.from({ length: seats - 1 }, (_, at) => (isCommands ? DATA.against[at] ?? DATA.against[0] : "expert"));
  others.splice(isCommands ? DATA.seat : 0, 0, YOU);
  drawSeats(others);
}

function askedTable() {
  const lineUp = seatMenus().map((menu) => menu.value);
  const against = lineUp.filter((agent) => agent !== YOU);
  return { name: byId("name").value, game: byId("game").value, rules: chosenRules(), seat: lineUp.indexOf(YOU), against };
}

byId("game").append(...Object.keys(DATA.games).map((name) => new Option(TITLES[name] ?? name, name, false, name === DATA.game)));
byId("game").addEventListener("change", chooseGame);
byId("options").addEventListener("change", () => drawSeats(seatMenus().map((menu) => menu.value)));
byId("preset").addEventListener("change", ({ target }) => {
  drawRules({ ...chosenRules(), ...offered().presets[target.value] });
});
byId("recorded").hidden = !DATA.recorded;
chooseGame();

