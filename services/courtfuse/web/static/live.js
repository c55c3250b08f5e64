// The match as it happens: the top view, each camera's preview and health, and the recording.

import { framing } from "./camera.js";
import { api, button, every, fill, h, painter, sentence, toast } from "./dom.js";
import { TopView, blank, clock } from "./topview.js";

const TRAIL_S = 1.5,
  STALE_S = 2,
  FROZEN_S = 2;

function follow(signal, onInstant) {
  if (signal.aborted) return;
  const socket = new WebSocket(new URL("api/live/positions", location.href.replace(/^http/, "ws"))),
    close = () => socket.close();
  socket.onmessage = ({ data }) => onInstant(JSON.parse(data));
  socket.onclose = () => (signal.removeEventListener("abort", close), setTimeout(follow, 1000, signal, onInstant));
  signal.addEventListener("abort", close);
}

function health({ fault, age_s, fps, preview }) {
  if (fault || age_s > STALE_S) return ["bad", "Fault", fault || `no picture for ${Math.round(age_s)} s`];
  if (!preview || preview.age_s > 2 * STALE_S) return ["warn", "Not detected", `${fps.toFixed(0)} frames/s arrive`];
  if (preview.unchanged_s > FROZEN_S)
    return ["warn", "Still", `unchanged for ${Math.round(preview.unchanged_s)} s: frozen, or an empty hall`];
  return [
    "good",
    "OK",
    `${fps.toFixed(0)} frames/s · ${preview.boxes.length} box${preview.boxes.length === 1 ? "" : "es"}`,
  ];
}

async function showCamera(card, camera) {
  const [canvas, caption] = card.children,
    [tone, state, words] = health(camera),
    { preview, clock_offset_s } = camera;
  const drift = Math.abs(clock_offset_s) > 0.1 ? ` · clock ${clock_offset_s.toFixed(1)} s off` : "";
  fill(
    caption,
    h(".row", h("b.grow", camera.name), h(`span.chip.${tone}`, state)),
    h("p.quiet", sentence(words) + drift),
  );
  const picture = preview && h("img", { src: `data:image/jpeg;base64,${preview.jpeg_base64}` });
  await picture?.decode();
  const { pen, width, height } = blank(canvas);
  if (!picture) return;
  const { box, scale, onCanvas } = framing(preview.size, width, height);
  pen.globalAlpha = tone === "good" ? 1 : 0.4;
  pen.drawImage(picture, ...box);
  pen.strokeStyle = "#2dd4bf";
  for (const [left, top, right, bottom] of preview.boxes)
    pen.strokeRect(...onCanvas([left, top]), (right - left) * scale, (bottom - top) * scale);
}

function recorder() {
  const name = h("input", { placeholder: "Name (optional)", "aria-label": "Name of the recording" }),
    state = h("span.chip.bad", { hidden: true });
  let recording = null;
  const show = (now) => {
    recording = now;
    [name.hidden, state.hidden, toggle.className] = [Boolean(now), !now, now ? "danger" : "primary"];
    fill(state, now && `● ${now.name} · ${clock(now.length_s)}`);
    if (!toggle.disabled) fill(toggle, now ? "Stop recording" : "Start recording");
  };
  const toggle = button("Start recording", async () => {
    const stopping = Boolean(recording);
    [toggle.disabled, toggle.textContent] = [true, stopping ? "Stopping…" : "Starting…"];
    const done = await api(`live/recording/${stopping ? "stop" : "start"}`, "POST", {
      name: name.value.trim() || null,
    }).finally(() => (toggle.disabled = false));
    name.value = "";
    show(stopping ? null : { name: done.name, length_s: 0 });
    if (stopping) toast(`saved ${done.name}: it is being finished under Runs`);
  });
  return [[name, state, toggle], show];
}

export async function livePage({ signal }) {
  const canvas = h("canvas.court", { role: "img", "aria-label": "The players on the court, from above" });
  const view = new TopView(canvas, await api("site/court")),
    cameras = h(".previews");
  const [summary, disk] = [h("span.chip", "Connecting"), h("span.quiet")],
    [controls, showRecording] = recorder();
  let recent = [],
    heard_ms = -Infinity,
    { sides } = await api("live");
  const fresh = () => performance.now() - heard_ms < 1000 * STALE_S;
  const paint = painter(
    () => {
      const dots = (fresh() ? recent[0].people : []).map(({ track_id, x_m, y_m, team }) => {
        const trail = recent.flatMap(({ people }) =>
          people.filter((each) => each.track_id === track_id).map((each) => [each.x_m, each.y_m]),
        );
        return { ...sides[team], id: track_id, tag: String(track_id % 1000), place: [x_m, y_m], trail };
      });
      view.draw(dots);
    },
    signal,
    canvas,
  );
  follow(signal, (instant) => {
    [recent, heard_ms] = [
      [instant, ...recent.filter(({ t_s }) => Math.abs(instant.t_s - t_s) < TRAIL_S)],
      performance.now(),
    ];
    paint();
  });
  every(500, signal, async () => {
    const now = await api("live?previews=true"),
      fault = !now.redis ? "Redis is away" : !now.cameras.length && "No live system";
    summary.className = `chip ${fault ? "bad" : fresh() ? "good" : "warn"}`;
    fill(summary, fault || (fresh() ? `${recent[0].people.length} on court` : "Waiting for positions"));
    fill(disk, now.free_bytes != null && `${(now.free_bytes / 1e9).toFixed(0)} GB free`);
    showRecording(now.recording);
    if (cameras.children.length !== now.cameras.length)
      fill(
        cameras,
        now.cameras.map(() => h(".card", h("canvas"), h("div"))),
      );
    paint();
    await Promise.all(now.cameras.map((camera, index) => showCamera(cameras.children[index], camera)));
  });
  return h(".page", h(".row", h("h1", "Live"), summary, h(".grow"), disk, controls), h(".live", canvas, cameras));
}
