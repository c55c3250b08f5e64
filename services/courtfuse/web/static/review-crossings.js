// The moments at which the tracker may have exchanged two people, one after the other.

import { button, dot, empty, h } from "./dom.js";
import { clock } from "./topview.js";

const AROUND_S = 2;

// Who the two tracks are just before the crossing, given the corrections so far.
function pairOf({ cast, footage }, { t_s, tracks }) {
  const at = Math.round(t_s * footage.fps);
  const holder = (track, tick) =>
    cast.people.find(({ pieces }) =>
      pieces.some(([stretch, start, stop]) => footage.tracks[stretch] === track && start <= tick && tick < stop),
    );
  return tracks.map((track) => holder(track, at - 1) ?? holder(track, at)).filter(Boolean);
}

function watch(review, row) {
  const crossing = review.cast.crossings[row];
  [review.crossing, review.chosen] = crossing ? [row, pairOf(review, crossing).map((person) => person.id)] : [null, []];
  if (crossing) {
    review.seek(crossing.t_s - AROUND_S);
    review.play(true, Math.round((crossing.t_s + AROUND_S) * review.footage.fps));
  }
  review.render();
}

export function crossingsPanel(review) {
  const { crossings, sides } = review.cast,
    current = crossings[review.crossing];
  if (!crossings.length) return empty("No doubtful crossings", "The tracker was sure wherever two players met.");
  const who = (person) => h("span.who", dot(sides[person.team], person.tag), h("bdi", person.label));
  const next = () => {
    const open = review.cast.crossings.flatMap((each, row) => (each.checked ? [] : [row]));
    watch(review, open.find((row) => row > (review.crossing ?? -1)) ?? open[0]);
  };
  const settle = (edit) => review.edit({ crossing: review.crossing, ...edit }).then(next);
  const pair = current && pairOf(review, current),
    left = crossings.filter((each) => !each.checked).length;
  const question =
    current &&
    h(
      ".inspector.stack",
      h(".row", h("b.grow", clock(current.t_s, 1)), h("span.chip.warn", `${Math.round(100 * current.chance)}% doubt`)),
      pair.map(who),
      h("p.quiet", "Do both come out of the crossing as themselves?"),
      h(
        ".row.even",
        button("Yes", () => settle({ do: "confirm" }), ".primary"),
        button("No, swap", () => settle({ do: "swap", person: pair[0].id, other: pair[1].id, t_s: current.t_s }), "", {
          disabled: pair.length < 2,
        }),
      ),
      h(
        ".row.even",
        button("Watch again", () => watch(review, review.crossing)),
        button("Skip", next),
      ),
    );
  const item = (crossing, row) => {
    const words = [
      h("span.clock", clock(crossing.t_s)),
      h(
        "span.who.grow",
        pairOf(review, crossing).map((person) => dot(sides[person.team], person.tag)),
      ),
    ];
    const state = crossing.checked
      ? h("span.good", "Checked")
      : h("span.quiet", `${Math.round(100 * crossing.chance)}%`);
    return button([words, state], () => watch(review, row), ".item", { "aria-pressed": row === review.crossing });
  };
  return [
    question ||
      (left
        ? button(`Check ${left} crossing${left > 1 ? "s" : ""}`, next, ".primary")
        : h("p.good", "All are checked.")),
    h(".scroll", crossings.map(item)),
  ];
}
