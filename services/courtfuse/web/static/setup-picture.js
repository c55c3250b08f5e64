// A camera's picture with the clicks and the court's lines on it. A press places or drags a point under a magnifier.

import { framing, project } from "./camera.js";
import { h, painter } from "./dom.js";
import { badge, blank, nearest, trace } from "./topview.js";

const LOUPE_PX = 76,
  ZOOM = 5;

function cross(pen, [x, y], colour, reach = 9) {
  for (const [style, width] of [
    ["#000a", 3],
    [colour, 1.3],
  ]) {
    [pen.strokeStyle, pen.lineWidth] = [style, width];
    for (const [dx, dy] of [
      [1, 0],
      [-1, 0],
      [0, 1],
      [0, -1],
    ]) {
      trace(pen, [
        [x + 2 * dx, y + 2 * dy],
        [x + reach * dx, y + reach * dy],
      ]);
      pen.stroke();
    }
  }
}

// `draft` has the `picture`, its `size`, the `points` and the `fit`. `place(pixel)` gives the point for a new press, if any.
export function pictureView({ draft, zones, signal, place, moved }) {
  const canvas = h("canvas.picture", { tabIndex: 0, "aria-label": "The camera's picture" });
  let frame,
    pointer = null,
    held = null,
    last = null;

  function scene(pen, { box, onCanvas }) {
    pen.drawImage(draft.picture, ...box);
    [pen.strokeStyle, pen.lineWidth, pen.fillStyle] = ["#2dffd0", 1.2, "#f0526050"];
    for (const line of draft.fit?.lines ?? []) (trace(pen, line.map(onCanvas)), pen.stroke());
    for (const zone of draft.fit ? zones : []) {
      const edge = zone.flatMap((from, corner) =>
        Array.from({ length: 16 }, (_, step) =>
          from.map((value, axis) => value + ((zone[(corner + 1) % zone.length][axis] - value) * step) / 16),
        ),
      );
      trace(
        pen,
        edge
          .map((point) => project(draft.fit.camera, point))
          .filter(Boolean)
          .map(onCanvas),
      );
      pen.fill();
    }
    draft.points.forEach(({ pixel }, index) => {
      const [x, y] = onCanvas(pixel),
        colour = draft.fit?.wrong?.includes(index) ? "#ff6b7a" : "#ffd84d";
      cross(pen, [x, y], colour);
      badge(pen, String(index + 1), x + 16, y - 15, colour, "#0d1522");
    });
  }

  const paint = painter(
    () => {
      const { pen, width, height } = blank(canvas);
      if (!draft.picture) return;
      frame = framing(draft.size, width, height);
      scene(pen, frame);
      if (!pointer) return;
      const [x, y] = frame.onCanvas(pointer),
        away = LOUPE_PX + 30,
        scale = frame.scale * ZOOM;
      const centre = [
        x + (x + away + LOUPE_PX > width ? -away : away),
        Math.min(Math.max(y - away, LOUPE_PX), height - LOUPE_PX),
      ];
      const onCanvas = (pixel) => pixel.map((value, axis) => centre[axis] + (value - pointer[axis]) * scale),
        rim = new Path2D();
      rim.arc(...centre, LOUPE_PX, 0, 2 * Math.PI);
      pen.save();
      pen.clip(rim);
      pen.clearRect(0, 0, width, height);
      scene(pen, { box: [...onCanvas([-0.5, -0.5]), ...draft.size.map((side) => side * scale)], onCanvas });
      pen.restore();
      cross(pen, centre, "#fff", 16);
      pen.lineWidth = 2;
      pen.stroke(rim);
    },
    signal,
    canvas,
  );

  const within = (pixel) =>
    pixel.map((value, axis) => Math.round(10 * Math.min(Math.max(value, 0), draft.size[axis])) / 10);
  canvas.onpointerdown = (event) => {
    if (!frame) return;
    pointer = within(frame.inPicture([event.offsetX, event.offsetY]));
    const point =
      place(pointer) ??
      nearest(
        event,
        draft.points.map((each) => [each, frame.onCanvas(each.pixel)]),
        18,
      );
    if (point)
      [held, last, pointer] = [{ point, from: [event.offsetX, event.offsetY], start: point.pixel }, point, point.pixel];
    canvas.setPointerCapture(event.pointerId);
    paint();
  };
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    if (!frame) return;
    // A held point moves at the magnifier's pace, so it can be set to a fraction of a pixel.
    if (held)
      pointer = held.point.pixel = within(
        [offsetX, offsetY].map((value, axis) => held.start[axis] + (value - held.from[axis]) / frame.scale / ZOOM),
      );
    else pointer = within(frame.inPicture([offsetX, offsetY]));
    paint();
  };
  canvas.onpointerup = canvas.onpointercancel = () => held && ((held = null), moved());
  canvas.onpointerleave = () => ((pointer = null), paint());
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-0.5, 0], ArrowRight: [0.5, 0], ArrowUp: [0, -0.5], ArrowDown: [0, 0.5] }[event.key];
    if (!step || !draft.points.includes(last)) return;
    event.preventDefault();
    pointer = last.pixel = within(last.pixel.map((value, axis) => value + step[axis]));
    moved();
  };
  return { canvas, paint };
}
