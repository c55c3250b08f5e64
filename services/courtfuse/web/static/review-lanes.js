// The timeline: a ruler to scrub, and a lane for each person with the times that they are on court.

import { dot, fill, h } from "./dom.js";
import { clock } from "./topview.js";

const MOST_LANES = 150;
const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];

// The people to list: all of them, or the named, the chosen and the longest.
export function listed(review) {
  const ticks = (person) => person.pieces.reduce((sum, [, start, stop]) => sum + stop - start, 0);
  const weight = (person) =>
    person.name || person.number || review.chosen.includes(person.id) ? Infinity : ticks(person);
  const kept = new Set(review.cast.people.toSorted((a, b) => weight(b) - weight(a) || 0).slice(0, MOST_LANES));
  return review.ordered
    .filter((person) => kept.has(person))
    .map((person) => ({ ...person, length_s: ticks(person) / review.footage.fps }));
}

export class Lanes {
  constructor(review) {
    Object.assign(this, {
      review,
      ruler: h(".track.ruler", { "aria-label": "Timeline" }),
      rows: h("div"),
      now: h("i.now"),
    });
    const sheet = h(
      ".sheet",
      h(".lane.top", h("span.quiet", "Timeline"), this.ruler),
      this.rows,
      h(".above", this.now),
    );
    const scrub = ({ clientX }) => {
      const { left, width } = this.ruler.getBoundingClientRect(),
        { start, stop, fps } = review.footage;
      review.seek((start + ((clientX - left) / width) * (stop - start)) / fps);
    };
    sheet.onpointerdown = (event) => {
      const { id } = event.target.closest(".lane")?.dataset ?? {},
        onTrack = event.target.closest(".track");
      if (onTrack) (sheet.setPointerCapture(event.pointerId), scrub(event));
      if (id && Number(id) !== review.chosen[0]) review.choose(Number(id), { reveal: !onTrack });
    };
    sheet.onpointermove = (event) => sheet.hasPointerCapture(event.pointerId) && scrub(event);
    this.element = h(".card.lanes", sheet);
  }

  #share(tick) {
    const { start, stop } = this.review.footage;
    return Math.min(Math.max((100 * (tick - start)) / (stop - start), 0), 100);
  }

  #bar(spec, start, stop, style = {}, ...words) {
    const left = this.#share(start),
      width = stop === null ? {} : { width: `${this.#share(stop) - left}%` };
    return h(spec, { style: { left: `${left}%`, ...width, ...style } }, words);
  }

  render() {
    const { cast, chosen, footage } = this.review,
      { fps, start, stop } = footage;
    const step_s = STEPS_S.find((each) => (stop - start) / fps / each <= (innerWidth < 700 ? 4 : 10)) ?? STEPS_S.at(-1),
      marks = [];
    for (let t_s = Math.ceil(start / fps / step_s) * step_s; t_s * fps < stop - 0.05 * (stop - start); t_s += step_s)
      marks.push(this.#bar("span", t_s * fps, null, {}, clock(t_s)));
    const spans = (spec, list) => list.map(({ start_s, stop_s }) => this.#bar(spec, start_s * fps, stop_s * fps));
    const doubts = cast.crossings
      .filter((each) => !each.checked)
      .map(({ t_s }) => this.#bar("i.doubt", t_s * fps, null));
    fill(this.ruler, spans("i.period", cast.sheet.periods), spans("i.stoppage", cast.sheet.stoppages), doubts, marks);
    const lane = ({ id, team, tag, label, pieces, dropped }) => {
      const side = cast.sides[team],
        bars = pieces.map(([, first, end]) => this.#bar("i", first, end, { background: side.colour }));
      return h(
        `.lane${chosen.includes(id) ? ".chosen" : ""}${dropped ? ".dropped" : ""}`,
        { "data-id": id },
        h("span.who", dot(side, tag), h("bdi", label)),
        h(".track", bars),
      );
    };
    fill(
      this.rows,
      listed(this.review)
        .filter((person) => person.pieces.length)
        .map(lane),
    );
  }

  showTime() {
    this.now.style.left = `${this.#share(this.review.tick)}%`;
  }
}
