"""The short script that a user would write to verify LFW's pairs with YuNet and an ArcFace-style network.

python plain_pairs.py PAIRS FOLDER DETECTOR NETWORK
"""

import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np

ARCFACE = np.array(
    [(38.29, 51.70), (73.53, 51.50), (56.03, 71.74), (41.55, 92.37), (70.73, 92.20)], np.float32
)


def main(pairs, folder, detector_file, network_file):
    import onnxruntime

    # One thread each takes the least processor time, so this is the stricter script to be measured against.
    cv2.setNumThreads(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    network = onnxruntime.InferenceSession(network_file, options)
    detector = cv2.FaceDetectorYN.create(detector_file, "", (250, 250), 0.5)

    @cache
    def embedding(person, number):
        (path,) = (Path(folder) / person).glob(f"{person}_{int(number):04}.*")
        image = cv2.imread(str(path))
        faces = detector.detect(image)[1]
        if faces is None:
            return np.zeros(1)
        central = min(faces, key=lambda face: np.linalg.norm(face[:2] + face[2:4] / 2 - 125))
        matrix, _ = cv2.estimateAffinePartial2D(central[4:14].reshape(5, 2), ARCFACE, method=cv2.LMEDS)
        crop = cv2.dnn.blobFromImage(
            cv2.warpAffine(image, matrix, (112, 112)), 1 / 127.5, mean=[127.5] * 3, swapRB=True
        )
        vector = network.run(None, {network.get_inputs()[0].name: crop})[0][0]
        return vector / np.linalg.norm(vector)

    rows = [line.split() for line in Path(pairs).read_text().splitlines()[1:]]
    same = np.array([len(row) == 3 for row in rows])
    named = ([row[0], row[1], row[0], row[2]] if len(row) == 3 else row for row in rows)
    scores = np.array([(embedding(*row[:2]) * embedding(*row[2:])).sum() for row in named])
    print(max(((scores >= threshold) == same).mean() for threshold in scores))


if __name__ == "__main__":
    main(*sys.argv[1:])
