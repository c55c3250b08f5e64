// One camera at a time, with the players marked. It plays the original file if the browser can, and else a proxy:
// a still while paused, and short clips, each fetched ahead, while playing.

import { framing, inPicture, project } from "./camera.js";
import { fill, h, request, runPath, tabs, tick, toast } from "./dom.js";
import { CHOSEN, badge, blank, nearest, trace } from "./topview.js";

const HEAD_M = 2, CLOSE_UP_SHARE = 0.3;
const RING = Array.from({ length: 21 }, (_, step) => [Math.cos, Math.sin].map((part) => 0.45 * part((step * Math.PI) / 10)));

class Source {
  #videos = new Map();
  #still = { t_s: null, picture: null, busy: false };

  constructor(path, video, paint) {
    Object.assign(this, video, { path, paint });
  }

  // The video element that holds `t_s`, with its `start_s`, or undefined where the camera has nothing.
  #video(t_s) {
    const within = ([start_s, stop_s]) => start_s - 1e-3 <= t_s && t_s < stop_s;
    const number = this.playable ? this.chapters.findIndex(within) : Math.floor(t_s / this.clip_s + 1e-4);
    const wanted = this.playable ? [number].filter((each) => each >= 0) : [number, number + 1];
    for (const each of this.#videos.keys()) if (!wanted.includes(each)) this.#close(each);
    for (const each of wanted) if (!this.#videos.has(each)) this.#videos.set(each, this.#open(each));
    return this.#videos.get(number);
  }

  #open(number) {
    const video = h("video", { muted: true, playsInline: true, preload: "auto", onloadeddata: this.paint, onseeked: this.paint });
    if (this.playable) {
      const giveUp = () => (this.close(), (this.playable = false), this.paint());
      Object.assign(video, { onerror: giveUp, onloadedmetadata: () => video.videoWidth || giveUp() });
      return Object.assign(video, { start_s: this.chapters[number][0], pace: this.pace, src: `api/${this.path}/chapters/${number}` });
    }
    const failed = () => ((this.broken = true), toast("this camera's video cannot be played here, so it is shown as stills", "bad"));
    request(`${this.path}/clips/${number}`)
      .then((answer) => answer.blob())
      .then((blob) => this.#videos.get(number) === video && (video.src = URL.createObjectURL(blob)), failed);
    return Object.assign(video, { start_s: number * this.clip_s, pace: 1, onerror: failed });
  }

  #close(number) {
    const video = this.#videos.get(number);
    this.#videos.delete(number);
    URL.revokeObjectURL(video.src);
    video.onerror = null;
    video.removeAttribute("src");
    video.load();
  }

  close() {
    [...this.#videos.keys()].forEach((number) => this.#close(number));
  }

  // While it plays, the video keeps the time, so that the top view waits for it.
  advanced({ t_s, rate, sought }, free_s) {
    const video = !this.broken && this.#video(t_s);
    if (!video) return free_s;
    if (video.readyState < 2 || video.seeking) return t_s;
    const at_s = video.start_s + video.currentTime * video.pace;
    if (video.ended && !sought && t_s > at_s - 0.5) return Math.max(free_s, at_s);
    if (sought || Math.abs(at_s - t_s) > (video.paused ? 0.1 : 2)) return (video.currentTime = (t_s - video.start_s) / video.pace), t_s;
    video.playbackRate = rate;
    if (video.paused) video.play().catch(() => {});
    return Math.max(at_s, t_s);
  }

  // What to draw at `t_s`: null for nothing, and undefined if it is on its way.
  picture({ t_s, playing }) {
    if (!playing) this.#videos.forEach((video) => video.pause());
    if (!this.playable && (!playing || this.broken)) return this.#stillAt(t_s, playing);
    const video = this.#video(t_s);
    if (!video) return null;
    // A little into the frame, since its very start may round to the frame before.
    const wanted = Math.min((t_s - video.start_s) / video.pace + 0.004, video.duration);
    if (!playing && video.readyState && !video.seeking && Math.abs(video.currentTime - wanted) > 0.002) video.currentTime = wanted;
    return video.readyState < 2 || video.seeking ? undefined : video;
  }

  #stillAt(t_s, stale) {
    const still = this.#still;
    if (still.t_s !== t_s && !still.busy) {
      const picture = h("img", { src: `api/${this.path}/still?t_s=${t_s}` });
      const arrived = (picture) => (Object.assign(still, { t_s, picture, busy: false }), this.paint());
      still.busy = true;
      picture.decode().then(() => arrived(picture), () => arrived(null));
    }
    return still.t_s === t_s || stale ? still.picture : undefined;
  }
}

export class CameraView {
  #marks = [];

  constructor(review, signal) {
    const all = review.footage.cameras.map((camera, index) => ({ ...camera, index }));
    Object.assign(this, { review, cameras: all.filter((camera) => camera.video), picker: h("div"), zoom: tick("Follow player", { onchange: () => review.paint() }) });
    this.canvas = h("canvas.camera", { hidden: !this.cameras.length, onclick: (event) => review.choose(nearest(event, this.#marks, 40)) });
    this.element = !this.canvas.hidden && h(".screen", this.canvas, h(".row.over", this.picker, this.zoom));
    if (this.element) this.show(0);
    signal.addEventListener("abort", () => this.source?.close());
  }

  show(place) {
    const { review, cameras } = this;
    this.source?.close();
    this.camera = cameras[place];
    this.source = new Source(`${runPath(review.run)}/cameras/${this.camera.index}`, this.camera.video, () => review.paint());
    fill(this.picker, tabs(cameras.map((camera) => camera.name), place, (other) => ((this.picked = review.chosen[0]), this.show(other), review.paint())));
  }

  advanced(free_s) {
    return this.source ? this.source.advanced(this.review, free_s) : free_s;
  }

  // To the camera in which `place` is tallest, unless this one is nearly as good, or was picked for this player.
  #follow(place) {
    const tall = (camera) => {
      const [feet, head] = [0, HEAD_M].map((up) => project(camera, place, up));
      return inPicture(camera, feet) && inPicture(camera, head) ? Math.hypot(feet[0] - head[0], feet[1] - head[1]) / camera.size[1] : 0;
    };
    const heights = this.cameras.map(tall), best = Math.max(...heights), slack = this.picked === this.review.chosen[0] ? 0 : 0.6;
    if (best && tall(this.camera) <= slack * best) this.show(heights.indexOf(best));
  }

  draw(dots) {
    if (!this.source) return;
    const { review, canvas } = this, followed = this.zoom.firstChild.checked && dots.find((dot) => dot.id === review.chosen[0]);
    if (followed) this.#follow(followed.place);
    const { camera } = this, picture = this.source.picture(review);
    canvas.ariaBusy = picture === undefined;
    if (picture === undefined) return;
    const { pen, width, height } = blank(canvas), [feet, head] = followed ? [0, HEAD_M].map((up) => project(camera, followed.place, up)) : [];
    const zoom = head && feet ? Math.min(Math.max((CLOSE_UP_SHARE * camera.size[1]) / Math.hypot(feet[0] - head[0], feet[1] - head[1]), 1), 5) : 1;
    const { box, onCanvas } = framing(camera.size, width, height, zoom, zoom > 1 ? project(camera, followed.place, HEAD_M / 2) : undefined);
    if (picture) pen.drawImage(picture, ...box);
    this.#marks = [];
    for (const dot of dots.toSorted((a, b) => review.chosen.includes(a.id) - review.chosen.includes(b.id))) {
      const ring = RING.map(([x, y]) => project(camera, [dot.place[0] + x, dot.place[1] + y]));
      const [middle, above] = [HEAD_M / 2, HEAD_M].map((up) => project(camera, dot.place, up)), picked = review.chosen.includes(dot.id);
      if (!inPicture(camera, middle) || !above || ring.includes(null)) continue;
      [pen.globalAlpha, pen.strokeStyle, pen.lineWidth] = [dot.faint ? 0.35 : 1, picked ? CHOSEN : dot.colour, picked ? 2.5 : 1.5];
      trace(pen, ring.map(onCanvas));
      pen.stroke();
      const [x, y] = onCanvas(above);
      badge(pen, picked ? dot.label : dot.tag, x, y - 8, picked ? CHOSEN : dot.colour, picked ? "#0d1522" : dot.ink);
      this.#marks.push([dot.id, onCanvas(middle)], [dot.id, [x, y - 8]]);
    }
    canvas.dataset.shown = review.t_s.toFixed(3);
  }
}
