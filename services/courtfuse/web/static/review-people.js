// The list of people, and everything that can be done to the chosen one.

import { ask, button, dot, field, h, options, tick } from "./dom.js";
import { listed } from "./review-lanes.js";
import { clock } from "./topview.js";

const named = (person) => person.name || person.number;
const teamsOf = ({ sides }) => [0, 1, 2].map((team) => [team, sides[team].name]);

function askRoster(review) {
  const boxes = [0, 1].map(() => h("textarea", { rows: 9, placeholder: "7 Ana Silva\n10 Noor Haddad" }));
  const fields = boxes.map((box, team) =>
    field(h("span.who", dot(review.cast.sides[team]), review.cast.sides[team].name), box),
  );
  ask(
    "Add to the roster",
    [h("p.quiet", "One player a line, typed or pasted from a spreadsheet."), h(".row", fields)],
    "Add",
    async () => {
      for (const [team, box] of boxes.entries())
        if (box.value.trim()) await review.edit({ do: "enrol", team, lines: box.value });
    },
  );
}

function picker(words, review, people, act) {
  const onchange = ({ target }) => act(Number(target.value)).finally(() => (target.value = ""));
  const label = (person) => (person.number && person.name ? `${person.number} ${person.name}` : person.label);
  const group = (title, own) =>
    own.length > 0 && h("optgroup", { label: title }, options(own.map((person) => [person.id, label(person)])));
  const teams = [0, 1, 2, -1].map((team) =>
    group(
      review.cast.sides[team].name,
      people.filter((person) => named(person) && person.team === team),
    ),
  );
  return h(
    "select",
    { onchange, "aria-label": words },
    options([["", `${words}…`]]),
    teams,
    group(
      "Unnamed tracks",
      people.filter((person) => !named(person)),
    ),
  );
}

function inspector(review, person) {
  const { id } = person,
    others = listed(review).filter((other) => other.id !== id && !other.dropped);
  const describe = (changes) => review.edit({ do: "describe", person: id, ...changes });
  const [number, name] = ["number", "name"].map((key) =>
    h("input", { name: key, value: person[key], dir: "auto", autocomplete: "off" }),
  );
  Object.assign(number, { pattern: "[0-9]{0,3}", inputMode: "numeric", size: 3 });
  const onsubmit = (event) => (event.preventDefault(), describe({ number: number.value, name: name.value }));
  const team = h(
    "select",
    { name: "team", "aria-label": "Team", value: person.team, onchange: () => describe({ team: Number(team.value) }) },
    person.team < 0 && options([[-1, "No team"]]),
    options(teamsOf(review.cast)),
  );

  // The choice stays with the body on the screen, whoever that has become.
  const keeping = async (edit) => {
    const at = Math.round(review.tick),
      [stretch] = person.pieces.find(([, start, stop]) => start <= at && at < stop) ?? [];
    await review.edit({ person: id, ...edit });
    const holds = ([own, start, stop]) => own === stretch && start <= at && at < stop;
    review.choose(review.cast.people.find((each) => each.pieces.some(holds))?.id ?? edit.into ?? id);
  };
  const detach = () => {
    const piece = person.pieces.find(([, start, stop]) => start <= review.tick && review.tick < stop),
      { fps } = review.footage;
    return piece
      ? keeping({ do: "split", t_s: piece[1] / fps, stop_s: piece[2] / fps })
      : Promise.reject(new Error(`${person.label} is not on court now`));
  };
  const tracked = person.pieces.length > 0;
  return h(
    ".inspector.stack",
    h(
      ".row",
      h("b.who.grow", dot(review.cast.sides[person.team], person.tag), h("bdi", person.label)),
      button("✕", () => review.choose(null), ".plain", { "aria-label": "Close" }),
    ),
    picker(named(person) ? "Merge with" : "Who is this", review, others, (into) => keeping({ do: "merge", into })),
    h("form.naming", { onsubmit }, field("No.", number), field("Name", name), h("button", "Save")),
    h(
      ".row",
      team,
      tick("Keeper", {
        name: "keeper",
        checked: person.keeper,
        onchange: ({ target }) => describe({ keeper: target.checked }),
      }),
    ),
    tracked &&
      picker("Swap from now on with", review, others, (other) => keeping({ do: "swap", other, t_s: review.t_s })),
    h(
      ".row.even",
      tracked &&
        button("Split here", () => keeping({ do: "split", t_s: review.t_s }), "", {
          title: "From now on, this is somebody else",
        }),
      person.pieces.length > 1 && button("Detach", detach, "", { title: "Only this stretch is somebody else" }),
      tracked &&
        button(person.dropped ? "Restore" : "Drop", () => describe({ dropped: !person.dropped }), "", {
          title: "A bystander is left out of the report and exports",
        }),
      !tracked && button("Remove from the roster", () => describe({ name: "", number: "" })),
    ),
  );
}

export function peoplePanel(review) {
  const people = listed(review),
    { sides } = review.cast,
    chosen = review.person(review.chosen[0]);
  const row = (person) => {
    const words = [
      h("span.who.grow", dot(sides[person.team], person.tag), h("bdi", person.label)),
      h("span.quiet", person.pieces.length ? clock(person.length_s) : "no track"),
    ];
    return button(words, () => review.choose(person.id, { reveal: true }), ".item", {
      "aria-pressed": person.id === chosen?.id,
    });
  };
  const group = (title, own) => own.length > 0 && [h("h3", h("bdi", title), ` · ${own.length}`), own.map(row)];
  const kept = people.filter((person) => !person.dropped),
    hidden = review.cast.people.length - people.length;
  const hint = h("p.quiet", "Click a player in the video or on the court to name them.");
  return [
    chosen ? inspector(review, chosen) : hint,
    h(
      ".scroll",
      group(
        "Not named yet",
        kept.filter((person) => !named(person)),
      ),
      [0, 1, 2, -1].map((team) =>
        group(
          sides[team].name,
          kept.filter((person) => named(person) && person.team === team),
        ),
      ),
      group(
        "Dropped",
        people.filter((person) => person.dropped),
      ),
      hidden > 0 && h("p.quiet", `${hidden} shorter tracks are not listed: click them on the court.`),
    ),
    button("Add to the roster", () => askRoster(review)),
  ];
}
