"""The peer of the speed benchmark: PyAV decoding and YOLO26n at 960x544 on OpenVINO, in two processes.

It runs in its own environment. `export FOLDER` makes the model once, with untrained weights, which cost the same.
`run MODEL VIDEO...` prints the number of frames. It is given every advantage: no import of torch, scaling and colour
conversion in one step, OpenVINO's own choice of precision, a cached compilation, and nothing after the network.
"""

import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

WIDTH, HEIGHT, PROCESSES = 960, 544, 2


def export(folder):
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=str(folder))
    import openvino
    import torch
    from ultralytics import YOLO

    network = YOLO("yolo26n.yaml").model.eval().fuse()
    network.model[-1].export = True
    shape = 1, 3, HEIGHT, WIDTH
    model = openvino.convert_model(torch.jit.trace(network, torch.zeros(shape), check_trace=False), input=shape)
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
    openvino.save_model(steps.build(), folder / "yolo26n.xml")


def detect(model, videos):
    import av
    import openvino

    settings = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False, "CACHE_DIR": str(Path(model).parent)}
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    frames = 0
    for video in videos:
        with av.open(video) as container:
            container.streams.video[0].cctx.thread_count = 1
            scaler = av.video.reformatter.VideoReformatter()
            for frame in container.decode(video=0):
                rgb = scaler.reformat(frame, WIDTH, HEIGHT, "rgb24", interpolation="FAST_BILINEAR", threads=1)
                request.infer([rgb.to_ndarray()[None]], share_inputs=True, share_outputs=True)
                frames += 1
    return frames


def run(model, *videos):
    with multiprocessing.Pool(PROCESSES) as pool:
        print(sum(pool.map(partial(detect, model), [videos[i::PROCESSES] for i in range(PROCESSES)])))


if __name__ == "__main__":
    sys.modules["openvino_telemetry"] = None  # OpenVINO then uses its silent stand-in
    {"export": export, "run": run}[sys.argv[1]](*sys.argv[2:])
