"""A large pretrained detector that labels people for a small one to learn from."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoImageProcessor, AutoModelForObjectDetection

DEFAULT_TEACHER = "facebook/detr-resnet-50"
_PIXELS = 260_000
_LOWEST_SCORE = 0.3


class Teacher:
    def __init__(self, name: str = DEFAULT_TEACHER) -> None:
        self._processor = AutoImageProcessor.from_pretrained(name)  # type: ignore[no-untyped-call]
        self._model = AutoModelForObjectDetection.from_pretrained(name).eval().to(memory_format=torch.channels_last)
        self._person = next(int(k) for k, label in self._model.config.id2label.items() if label.lower() == "person")

    def label(self, rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(n, 5): left, top, right, bottom, score."""
        height, width = rgb.shape[:2]
        scale = max(1.0, (_PIXELS / (height * width)) ** 0.5)
        enlarged = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        inputs = self._processor(images=enlarged, do_resize=False, return_tensors="pt")
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            outputs = self._model(**inputs)
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        found = self._processor.post_process_object_detection(outputs, _LOWEST_SCORE, [(height, width)])[0]
        rows = torch.cat([found["boxes"], found["scores"][:, None]], 1)[found["labels"] == self._person]
        return np.asarray(rows.numpy(), np.float32)
