// Calibrating one camera: from the court's lines alone, or from clicks on landmarks.

import { api, button, empty, field, fill, h, options, painter, request, sentence, tick, toast } from "./dom.js";
import { drawCamera } from "./setup-floor.js";
import { pictureView } from "./setup-picture.js";
import { TopView, nearest } from "./topview.js";

function verdict({ fit, fault, busy, points }) {
  if (busy) return h("p.who", h("i.spinner"), busy);
  if (fault) return h("p.bad", sentence(fault));
  if (!fit)
    return h(
      "p.quiet",
      points.length
        ? `${points.length} of at least 4 points. Six or more, well spread, are better.`
        : "Not calibrated yet.",
    );
  const { error_cm, seen_share, complaints = [], camera, calibration } = fit,
    [x, y, z] = camera.position_m.map((metres) => metres.toFixed(1));
  const figure =
    error_cm == null
      ? calibration && "Add a fifth point to see the error"
      : [
          h(`b.figure.${error_cm < 15 ? "good" : "warn"}`, `${error_cm.toFixed(1)} cm`),
          seen_share ? ` off the lines, ${Math.round(100 * seen_share)}% of them seen` : " error of a left-out point",
        ];
  return [
    h("p", figure || "Calibrated"),
    h("p.quiet", `It hangs ${z} m up, at x ${x} m and y ${y} m. The drawn lines should lie on the painted ones.`),
    complaints.map((words) => h("p.warn", sentence(words))),
  ];
}

export function cameraStep({ site, index, draft, signal, changed, saved }) {
  const camera = site.cameras[index],
    path = `site/cameras/${index}`,
    landmarks = Object.entries(site.landmarks_m);
  if (!camera.has_picture)
    return empty(
      `${camera.name} has no picture`,
      camera.saved ? "It is calibrated in the site file." : "Give it a `video` or a `picture` in the site file.",
    );
  if (!draft.points)
    Object.assign(draft, {
      points: structuredClone(camera.points ?? []),
      near: camera.near,
      fit: camera.saved,
      keep_lens: camera.has_lens && !camera.saved,
      asked: 0,
    });
  const map = new TopView(h("canvas.court.map", { "aria-label": "The court's landmarks" }), site.court, 0.18),
    [panel, state] = [h(".stack"), h(".verdict", { role: "status" })];
  let armed = null;

  const view = pictureView({
    draft,
    zones: site.exclude,
    signal,
    moved: () => refit({ points: draft.points }),
    place(pixel) {
      if (!armed) return null;
      const point = { pixel, ...armed };
      [draft.points, armed] = [
        [...draft.points.filter(({ landmark }) => !landmark || landmark !== point.landmark), point],
        null,
      ];
      return point;
    },
  });

  const paintMap = painter(
    () => {
      const pen = map.begin();
      for (const [name, place] of landmarks) {
        const used = draft.points.some(({ landmark }) => landmark === name),
          now = armed?.landmark === name;
        pen.beginPath();
        pen.arc(...map.pixel(place), now ? 7 : used ? 5 : 3.5, 0, 2 * Math.PI);
        pen.fillStyle = now ? "#2dd4bf" : used ? "#ffd84d" : "#e8eef6";
        pen.fill();
      }
      if (draft.fit || draft.near) drawCamera(pen, map, draft.fit?.camera ?? { position_m: draft.near }, camera.name);
    },
    signal,
    map.canvas,
  );

  async function refit(hints) {
    const asked = ++draft.asked,
      enough = !hints.points || hints.points.length >= 4;
    Object.assign(draft, {
      changed: true,
      fault: null,
      busy: enough && (hints.points ? "Fitting…" : "Looking for the court's lines…"),
    });
    render();
    const found =
      enough &&
      (await api(`${path}/fit`, "POST", { near: draft.near, keep_lens: draft.keep_lens, ...hints }).catch((error) => ({
        fault: error.message,
      })));
    if (asked !== draft.asked) return;
    Object.assign(draft, { busy: false, fault: found.fault, fit: found.camera ? found : null });
    if (found.camera && !hints.points) draft.points = [];
    render();
  }

  async function load(fresh) {
    Object.assign(draft, { busy: "Fetching the picture…", fault: null });
    render();
    try {
      const answer = await request(`${path}/picture?fresh=${fresh}`);
      [draft.size, draft.picture] = [
        answer.headers.get("Calibration-Size").split("x").map(Number),
        await createImageBitmap(await answer.blob()),
      ];
    } catch (error) {
      draft.fault = error.message;
    }
    draft.busy = false;
    render();
  }

  async function save() {
    await api(`${path}/calibration`, "PUT", draft.fit.calibration);
    draft.changed = false;
    await saved();
    toast(`saved to ${site.file}`);
    render();
  }

  const arm = (what) => ((armed = what), render());
  map.canvas.onclick = (event) => {
    const landmark = nearest(
      event,
      landmarks.map(([name, place]) => [name, map.pixel(place)]),
      12,
    );
    if (landmark) return arm({ landmark });
    if (!landmarks.length) return;
    [draft.near, armed] = [map.floor(event).map((metres) => Math.round(10 * metres) / 10), null];
    if (!draft.points.length) draft.fit = null;
    render();
  };

  function render() {
    const [x, y] = ["x", "y"].map(() => h("input", { type: "number", step: "any", required: true }));
    const typed = h(
      "form.row.low",
      { onsubmit: (event) => (event.preventDefault(), arm({ court: [Number(x.value), Number(y.value)] })) },
      field("x, m", x),
      field("y, m", y),
      h("button", "Place"),
    );
    const choice = h(
      "select",
      {
        "aria-label": "Landmark",
        value: armed?.landmark ?? "",
        onchange: ({ target }) => arm(target.value ? { landmark: target.value } : null),
      },
      options([["", "Choose a landmark…"], ...landmarks.map(([name]) => [name, name])]),
    );
    const entry = (point, place) => {
      const words = point.landmark ?? point.court.join(", "),
        remove = () => refit({ points: (draft.points = draft.points.toSpliced(place, 1)) });
      return button([`${place + 1} ${words} ✕`], remove, draft.fit?.wrong?.includes(place) ? ".chip.bad" : ".chip", {
        "aria-label": `Remove ${words}`,
      });
    };
    fill(
      panel,
      landmarks.length > 0 && [
        h("h3", "Without clicks"),
        h("p.quiet", "On the plan, click roughly where the camera hangs."),
        button("Find the court", () => refit({}), "", {
          disabled: !draft.near || !draft.picture || Boolean(draft.busy),
        }),
      ],
      h("h3", "From points"),
      armed
        ? h(
            "p.good",
            `Now click ${armed.landmark ?? armed.court.join(", ")} in the picture. Drag, or use the arrow keys, to adjust it.`,
          )
        : h(
            "p.quiet",
            landmarks.length
              ? "Pick a dot on the plan, then the same spot in the picture."
              : "Type a spot's place on the floor, then click it in the picture.",
          ),
      landmarks.length ? choice : typed,
      h(".row.chips", draft.points.map(entry)),
      landmarks.length > 0 &&
        draft.points.length >= 4 &&
        button("Refine on the painted lines", () => refit({ points: draft.points, polish: true }), "", {
          disabled: Boolean(draft.busy),
        }),
      camera.has_lens &&
        tick("Keep the lens in the site file", {
          checked: draft.keep_lens,
          onchange: ({ target }) => (
            (draft.keep_lens = target.checked),
            draft.points.length >= 4 && refit({ points: draft.points })
          ),
        }),
    );
    fill(
      state,
      h(".grow", verdict(draft)),
      (camera.stream || !draft.picture) && !draft.busy && button("New picture", () => load(true)),
      button("Save", save, ".primary", { disabled: !draft.changed || !draft.fit?.calibration || Boolean(draft.busy) }),
    );
    [view.paint, paintMap, changed].forEach((update) => update());
  }

  if (draft.picture) render();
  else load(false);
  return h(".setup", h(".stack", view.canvas, h(".card", state)), h("aside.card", map.canvas, panel));
}
