// The match sheet: title, teams, periods, stoppages and speed zones. Each change is saved at once.

import { ask, button, field, h, options, seconds } from "./dom.js";
import { clock } from "./topview.js";

function askInterval(review, key, place, suggested) {
  const list = review.cast.sheet[key],
    entry = list[place] ?? suggested,
    period = key === "periods";
  const [start, stop] = [entry.start_s, entry.stop_s].map((t_s) =>
    h("input", { required: true, value: clock(t_s, 1) }),
  );
  const now = (input) =>
    button("Now", () => (input.value = clock(review.t_s, 1)), "", { title: "The time that the video shows" });
  const name = h("input", { value: entry.name ?? "", dir: "auto" });
  const ends = [
    ["", "Work it out"],
    ["east", "The right end"],
    ["west", "The left end"],
  ];
  const attacks = h("select", { value: entry.first_team_attacks ?? "" }, options(ends));
  const fields = [
    period && field("Name", name),
    h(".row.low", field("From", start), now(start), field("To", stop), now(stop)),
    period && field(`${review.cast.sides[0].name} attacks`, attacks),
  ];
  ask(period ? "Period" : "Stoppage", fields, "Save", async () => {
    const own = period && { name: name.value, first_team_attacks: attacks.value || null };
    const changed = list.toSpliced(place, 1, { start_s: seconds(start.value), stop_s: seconds(stop.value), ...own });
    await review.edit({ do: "sheet", [key]: changed.sort((a, b) => a.start_s - b.start_s) });
  });
}

function intervals(review, key, noun) {
  const list = review.cast.sheet[key];
  return list.map((entry, place) => {
    const words = [
      h("bdi.grow", entry.name || `${noun} ${place + 1}`),
      h("span.quiet", `${clock(entry.start_s)} to ${clock(entry.stop_s)}`),
    ];
    const remove = () => review.edit({ do: "sheet", [key]: list.toSpliced(place, 1) });
    return h(
      ".entry",
      button(words, () => askInterval(review, key, place), ".item"),
      button("✕", remove, ".plain", { "aria-label": `Remove ${noun} ${place + 1}` }),
    );
  });
}

export function sheetPanel(review) {
  const { sheet, sides, zones_km_h } = review.cast,
    { fps, start, stop } = review.footage;
  // These fields are saved as they are left. Drawing the panel again then would lose the next field's focus.
  const set = (changes) => review.edit({ do: "sheet", ...changes }, { keepPanel: true });
  const text = (value, placeholder, save, more = {}) =>
    h("input", { value, placeholder, dir: "auto", onchange: ({ target }) => save(target.value), ...more });
  const teams = structuredClone(sheet.teams);
  const teamRow = (entry, team) => {
    const save = (key) => (value) => ((entry[key] = value), set({ teams }));
    const colour = text(sides[team].colour, "", save("colour"), {
      type: "color",
      "aria-label": `Colour of team ${team + 1}`,
    });
    colour.value = sides[team].colour;
    return h(
      ".entry",
      colour,
      text(entry.name, sides[team].name, save("name"), { "aria-label": `Name of team ${team + 1}` }),
    );
  };
  const saveZones = async (written) => {
    const bounds = written
      .split(/[,;]?\s+|;/)
      .filter(Boolean)
      .map((each) => Number(each.replace(",", ".")));
    if (bounds.some(Number.isNaN)) throw new Error("give the speeds with spaces between them, like 6 12 18");
    await set({ zones_km_h: bounds });
  };
  const addPeriod = () => {
    const from_s = review.cast.sheet.periods.at(-1)?.stop_s,
      [start_s, stop_s] = [from_s ?? start / fps, Math.ceil((10 * stop) / fps) / 10];
    const span =
      review.t_s <= start_s ? [start_s, stop_s] : from_s === undefined ? [start_s, review.t_s] : [review.t_s, stop_s];
    askInterval(review, "periods", sheet.periods.length, { start_s: span[0], stop_s: span[1] });
  };
  const addStoppage = () =>
    askInterval(review, "stoppages", sheet.stoppages.length, { start_s: review.t_s, stop_s: review.t_s + 60 });
  return h(
    ".scroll.stack",
    field(
      "Title",
      text(sheet.title, review.cast.title, (title) => set({ title })),
    ),
    h("h3", "Teams"),
    teams.map(teamRow),
    h("h3", "Periods"),
    intervals(review, "periods", "Period"),
    !sheet.periods.length && h("p.quiet", "Without periods, the whole run counts and ends never change."),
    button("Add a period", addPeriod),
    h("h3", "Stoppages"),
    intervals(review, "stoppages", "Stoppage"),
    button("Add a stoppage", addStoppage),
    h("h3", "Speed zones"),
    field("Where each begins, in km/h. The last is sprinting.", text(zones_km_h.join(" "), "", saveZones)),
  );
}
