// The report's animated top view. It follows topview.js in the same script.

const scene = JSON.parse(document.getElementById("scene").textContent);
const [section, play, slider, rate, time] = ["replay", "play", "slider", "rate", "time"].map((id) =>
  document.getElementById(id),
);
const bytes = atob(scene.samples),
  buffer = new Uint8Array(bytes.length);
for (let at = 0; at < bytes.length; at++) buffer[at] = bytes.charCodeAt(at);
const playback = new Playback(scene, buffer.buffer),
  view = new TopView(section.querySelector("canvas"), scene.court);
let tick = Number(slider.value),
  playing = false,
  before_ms = 0,
  chosen = null,
  frame;

function show() {
  view.draw(playback.dots(scene, tick), [chosen]);
  slider.value = tick;
  time.textContent = clock(tick / scene.fps, 1);
}

function advance(now_ms) {
  tick = Math.min(tick + (Math.max(now_ms - before_ms, 0) / 1000) * scene.fps * rate.value, scene.stop - 1);
  before_ms = now_ms;
  show();
  if (tick >= scene.stop - 1) setPlaying(false);
  else frame = requestAnimationFrame(advance);
}

function setPlaying(on) {
  [playing, before_ms, play.textContent] = [on, performance.now(), on ? "Pause" : "Play"];
  if (on && tick >= scene.stop - 1) tick = scene.start;
  cancelAnimationFrame(frame);
  if (on) frame = requestAnimationFrame(advance);
}

play.onclick = () => setPlaying(!playing);
slider.oninput = () => ((tick = Number(slider.value)), show());
view.canvas.onclick = (event) => ((chosen = view.pick(event)), show());
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.sprint) return;
  [tick, chosen] = [Math.max(target.dataset.sprint - 2 * scene.fps, scene.start), Number(target.dataset.person)];
  section.scrollIntoView({ behavior: "smooth" });
  setPlaying(true);
});
section.hidden = false;
new ResizeObserver(show).observe(view.canvas);
