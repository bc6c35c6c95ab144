"""Invented people: each is a smooth random pattern, and each of their images adds noise to it."""

import cv2
import numpy as np

from outlierviz.imaging.geometry import CropTemplate
from outlierviz.imaging.samples import Face, Gallery, cut

SIZE = (40, 32)


def picture(person, shot, size=SIZE):
    pattern = cv2.GaussianBlur(np.random.default_rng(person).normal(size=size), (0, 0), 1.5)
    noise = np.random.default_rng([person, shot, 1]).normal(size=size)
    return (0.5 + 0.15 * pattern / pattern.std() + 0.02 * noise).clip(0, 1).astype(np.float32)


def sample_of(image):
    template = CropTemplate.standard(image.shape)
    return cut(image, template.eyes, template, key=(image.shape, hash(image.tobytes())))


def face_of(name, image):
    sample = sample_of(image)
    return Face(sample.key, name, sample.crop)


def gallery_of(*counts, size=SIZE):
    """People p0, p1, … with these numbers of images."""
    shots = [(person, shot) for person, count in enumerate(counts) for shot in range(count)]
    return Gallery(tuple(face_of(f"p{person}", picture(person, shot, size)) for person, shot in shots))


def probe_of(person, size=SIZE):
    return sample_of(picture(person, 99, size))


def flat(level, size=SIZE):
    return np.full(size, level, np.float32)


def winner(method, gallery, scores):
    return gallery.faces[np.nanargmax(scores if method.higher_wins else -scores)].person
