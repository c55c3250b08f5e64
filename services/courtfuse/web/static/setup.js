// Setting up a site: each camera's calibration, then the coverage and the excluded zones.

import { api, button, fill, h } from "./dom.js";
import { askTrack } from "./runs.js";
import { cameraStep } from "./setup-camera.js";
import { floorStep } from "./setup-floor.js";

export async function setupPage({ status, signal }) {
  const [bar, body] = [h(".row"), h("div")],
    drafts = new Map();
  let site = await api("site"),
    step = Math.max(
      site.cameras.findIndex((camera) => !camera.saved),
      0,
    ),
    leaving = new AbortController();
  const unsaved = () => [...drafts.values()].some((draft) => draft.changed);

  function showBar() {
    const mark = (index, done) =>
      drafts.get(index)?.changed ? ["warn", "Unsaved"] : done ? ["good", "✓"] : ["", "To do"];
    const steps = [
      ...site.cameras.map(({ name, saved }, index) => [name, mark(index, saved)]),
      ["Coverage and zones", drafts.get(site.cameras.length)?.changed && mark(site.cameras.length)],
    ];
    const tab = ([name, state], index) =>
      button([name, state && h(`span.chip.${state[0]}`, state[1])], () => show(index), "", {
        "aria-pressed": index === step,
      });
    const ready = site.cameras.every((camera) => camera.saved),
      files = !site.cameras.some((camera) => camera.stream);
    const track =
      files &&
      button("Track the videos", askTrack, ".primary", {
        disabled: !ready,
        title: ready ? "" : "Calibrate and save every camera first",
      });
    fill(
      bar,
      h("h1", "Set-up"),
      h(".tabs", steps.map(tab)),
      h(".grow"),
      track,
      !files && status.live && h("a.button.primary", { href: "#/live" }, "Watch live"),
    );
  }

  async function show(index) {
    leaving.abort();
    [step, leaving] = [index, new AbortController()];
    if (!drafts.has(index)) drafts.set(index, {});
    const saved = async () => ((site = await api("site")), showBar());
    const context = {
      site,
      index,
      draft: drafts.get(index),
      signal: AbortSignal.any([signal, leaving.signal]),
      changed: showBar,
      saved,
    };
    showBar();
    fill(body, index < site.cameras.length ? cameraStep(context) : floorStep(context));
  }

  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault(), { signal });
  await show(step);
  return h(".page", bar, body);
}
