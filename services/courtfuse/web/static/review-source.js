// A camera's video at any time. It is the original file if the browser can play that, and else a proxy: a still
// while paused, and short clips, each fetched ahead, while playing.

import { h, request, toast } from "./dom.js";

export class Source {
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
    const video = h("video", {
      muted: true,
      playsInline: true,
      preload: "auto",
      onloadeddata: this.paint,
      onseeked: this.paint,
    });
    if (this.playable) {
      const giveUp = () => (this.close(), (this.playable = false), this.paint());
      Object.assign(video, { onerror: giveUp, onloadedmetadata: () => video.videoWidth || giveUp() });
      return Object.assign(video, {
        start_s: this.chapters[number][0],
        pace: this.pace,
        src: `api/${this.path}/chapters/${number}`,
      });
    }
    const failed = () => (
      (this.broken = true),
      toast("this camera's video cannot be played here, so it is shown as stills", "bad")
    );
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
    if (sought || Math.abs(at_s - t_s) > (video.paused ? 0.1 : 2))
      return ((video.currentTime = (t_s - video.start_s) / video.pace), t_s);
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
    if (!playing && video.readyState && !video.seeking && Math.abs(video.currentTime - wanted) > 0.002)
      video.currentTime = wanted;
    return video.readyState < 2 || video.seeking ? undefined : video;
  }

  #stillAt(t_s, stale) {
    const still = this.#still;
    if (still.t_s !== t_s && !still.busy) {
      const picture = h("img", { src: `api/${this.path}/still?t_s=${t_s}` });
      const arrived = (picture) => (Object.assign(still, { t_s, picture, busy: false }), this.paint());
      still.busy = true;
      picture.decode().then(
        () => arrived(picture),
        () => arrived(null),
      );
    }
    return still.t_s === t_s || stale ? still.picture : undefined;
  }
}
