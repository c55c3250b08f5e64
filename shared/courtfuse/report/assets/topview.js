// The court from above, and the playing of a match on it. The report and the web pages share this file.

export const CHOSEN = "#2dd4bf";

export function clock(seconds, digits = 0) {
  const steps = Math.floor(Math.abs(seconds) * 10 ** digits + 1e-6),
    perMinute = 60 * 10 ** digits;
  const rest = ((steps % perMinute) / 10 ** digits).toFixed(digits).padStart(digits ? 3 + digits : 2, "0");
  return `${seconds < 0 && steps ? "-" : ""}${Math.floor(steps / perMinute)}:${rest}`;
}

// Clears a canvas, at the screen's resolution, and returns its context in CSS pixels with its size.
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas,
    ratio = devicePixelRatio;
  const wide = Math.round(width * ratio),
    high = Math.round(height * ratio);
  if (canvas.width !== wide || canvas.height !== high) [canvas.width, canvas.height] = [wide, high];
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineJoin = pen.lineCap = "round";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

export function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

export const font = (size, weight = 700) => `${weight} ${size}px Inter, system-ui, sans-serif`;

export function badge(pen, text, x, y, colour, ink) {
  pen.font = font(11, 600);
  const width = pen.measureText(text).width + 10;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 8, width, 16, 5);
  pen.fillStyle = colour;
  pen.fill();
  pen.fillStyle = ink;
  pen.fillText(text, x, y + 0.5);
}

// Positions at any tick, from the output of playback.py.
export class Playback {
  constructor(footage, buffer) {
    this.footage = footage;
    this.samples = new Int16Array(buffer);
  }

  place(person, tick) {
    const piece = person.pieces.find(([, start, stop]) => start <= tick && tick < stop);
    if (!piece) return null;
    const { stride, unit_m, stretches } = this.footage,
      [start, stop, first] = stretches[piece[0]];
    const step = Math.floor((tick - start) / stride),
      before = start + step * stride;
    const gap = Math.min(stride, stop - 1 - before),
      share = gap ? Math.min((tick - before) / gap, 1) : 0;
    const at = 2 * (first + step),
      next = gap ? at + 2 : at,
      samples = this.samples;
    return [0, 1].map((axis) => unit_m * (samples[at + axis] + share * (samples[next + axis] - samples[at + axis])));
  }

  // What `TopView.draw` takes.
  dots({ people, sides }, tick, trail_s = 1.5) {
    const dots = [];
    for (const person of people) {
      const place = this.place(person, tick),
        trail = [];
      if (!place) continue;
      for (let back_s = 0; back_s <= trail_s; back_s += 0.1) {
        const before = this.place(person, tick - back_s * this.footage.fps);
        if (!before) break;
        trail.push(before);
      }
      const { colour, ink } = sides[person.team];
      dots.push({
        id: person.id,
        tag: person.tag,
        label: person.label,
        faint: person.dropped,
        place,
        trail,
        colour,
        ink,
      });
    }
    return dots;
  }
}

export class TopView {
  // `margin` is the floor shown around the court, as a share of its length.
  constructor(canvas, court, margin = 0.045) {
    const range = (axis) => [Math.min, Math.max].map((end) => end(...court.outline_m.map((point) => point[axis])));
    const [[left, right], [bottom, top]] = [range(0), range(1)];
    const around = 2 * margin * Math.max(right - left, top - bottom);
    Object.assign(this, { canvas, court, middle: [(left + right) / 2, (bottom + top) / 2], shown: [] });
    this.extent = [right - left + around, top - bottom + around];
    canvas.style.aspectRatio = Math.min(Math.max(this.extent[0] / this.extent[1], 1.2), 2.4);
  }

  pixel = ([x, y]) => [
    this.width / 2 + (x - this.middle[0]) * this.scale,
    this.height / 2 - (y - this.middle[1]) * this.scale,
  ];

  floor({ offsetX, offsetY }) {
    const [x, y] = this.middle;
    return [x + (offsetX - this.width / 2) / this.scale, y - (offsetY - this.height / 2) / this.scale];
  }

  // Draws the empty court. `beneath` may paint between its floor and its lines.
  begin(beneath) {
    const { pen, width, height } = blank(this.canvas),
      { outline_m, lines_m } = this.court;
    Object.assign(this, { width, height, scale: Math.min(width / this.extent[0], height / this.extent[1]) });
    trace(pen, outline_m.map(this.pixel));
    pen.fillStyle = "#1c3d5a";
    pen.fill();
    beneath?.(pen);
    pen.strokeStyle = "#d5e4f2b0";
    pen.lineWidth = 1.2;
    for (const line of lines_m.length ? lines_m : [[...outline_m, outline_m[0]]]) {
      trace(pen, line.map(this.pixel));
      pen.stroke();
    }
    return pen;
  }

  // A trail starts at the dot's place and goes back in time. The dots in `chosen` are ringed and named.
  draw(dots, chosen = []) {
    const pen = this.begin(),
      radius = Math.min(Math.max(this.width / 62, 8), 13);
    this.shown = dots;
    pen.lineCap = "butt";
    for (const { trail, colour, faint } of dots) {
      pen.strokeStyle = colour;
      for (let step = 1; step < trail.length && !faint; step++) {
        const left = 1 - step / trail.length;
        [pen.globalAlpha, pen.lineWidth] = [0.7 * left, radius * (0.15 + 0.45 * left)];
        trace(pen, [this.pixel(trail[step - 1]), this.pixel(trail[step])]);
        pen.stroke();
      }
    }
    for (const dot of dots.toSorted((a, b) => chosen.includes(a.id) - chosen.includes(b.id))) {
      const [x, y] = this.pixel(dot.place),
        picked = chosen.includes(dot.id);
      pen.globalAlpha = dot.faint ? 0.3 : 1;
      pen.beginPath();
      pen.arc(x, y, radius + picked, 0, 2 * Math.PI);
      [pen.fillStyle, pen.strokeStyle] = [dot.colour, picked ? CHOSEN : dot.ink === "#ffffff" ? "#fff" : "#0d1522"];
      pen.lineWidth = picked ? 3 : 1;
      pen.fill();
      pen.stroke();
      pen.fillStyle = dot.ink;
      pen.font = font(radius * (dot.tag.length > 2 ? 0.8 : 1.05));
      pen.fillText(dot.tag, x, y + 0.5);
      if (picked) badge(pen, dot.label, x, y + (chosen.indexOf(dot.id) ? 1 : -1) * (radius + 14), CHOSEN, "#0d1522");
    }
    pen.globalAlpha = 1;
  }

  // The id of the dot under a pointer event, or null.
  pick(event) {
    return nearest(
      event,
      this.shown.map((dot) => [dot.id, this.pixel(dot.place)]),
    );
  }
}

export function nearest({ offsetX, offsetY }, places, reach = 26) {
  let found = null;
  for (const [id, [x, y]] of places) {
    const gap = Math.hypot(x - offsetX, y - offsetY);
    if (gap < reach) [found, reach] = [id, gap];
  }
  return found;
}
