"""What stands around one place in a room: a table with things on it, loose things and shelves, and a wall."""

import numpy as np
from numpy.random import Generator

from rbfhand.arrays import Array
from rbfhand.geometry.camera import Camera
from rbfhand.geometry.rotations import from_vectors, rolls, towards
from rbfhand.hand import state
from rbfhand.hand.kinematics import joints_of
from rbfhand.synth.depth.people import unit
from rbfhand.synth.render import clutter
from rbfhand.synth.render.boxes import box, draw_boxes
from rbfhand.synth.render.capsules import render_capsules


class Furnishing:
    """If the place is `kept_clear`, for a hand, nothing is put there. Else things crowd there."""

    def __init__(self, centre: Array, kept_clear: bool, rng: Generator) -> None:
        self.capsules: list[Array] = [np.zeros((1, 2, 4))]
        self._boxes: list[Array] = []
        self._centre, self._clear, self._rng = centre, kept_clear, rng

    def add_table(self, foot: Array, down: Array) -> None:
        """Through the point `foot`."""
        rng, level = self._rng, towards(down)
        axes = level @ rolls(rng.uniform(0, 7, 1))[0]
        middle = foot + 20 * down + axes[:, :2] @ rng.normal(0, 120, 2)
        self._boxes.append(box(middle, (*rng.uniform(300, 900, 2), 20), axes))
        for axes in level @ rolls(rng.uniform(0, 7, rng.integers(12))):
            self._put(foot + axes[:, 0] * rng.uniform(150 * self._clear, 420), axes)

    def _put(self, where: Array, axes: Array) -> None:
        rng, down, kind = self._rng, axes[:, 2], self._rng.random()
        if kind < 0.3:
            self._put_vessel(where, axes)
        elif kind < 0.52:
            halves = 8 + 90 * rng.random(3) ** 2
            self._boxes.append(box(where - halves[2] * down, halves, axes))
        elif kind < 0.68:  # a toy, a shoe or a cloth
            heap = rng.normal(0, rng.uniform(12, 40), (5, 2, 4))
            heap[..., 3] = rng.uniform(8, 38, (5, 1))
            self.capsules.append(heap + (*where - 25 * down, 0))
        else:  # a ball or a post that stands, or a tool that lies
            stands = kind < 0.84
            radius = rng.uniform(18, 55) if stands else rng.uniform(6, 24)
            start = where - radius * down
            for along in [-down] if stands else map(unit, rng.normal(size=(rng.integers(1, 5), 2)) @ axes[:, :2].T):
                end = start + along * rng.uniform(0, 150)
                self.capsules.append(np.array([[(*start, radius), (*end, radius * rng.uniform(0.5, 1.2))]]))

    def _put_vessel(self, where: Array, axes: Array) -> None:
        vessel = (clutter.vessel if self._rng.random() < 0.45 else clutter.bottle)(self._rng)
        vessel[..., :3] = where + vessel[..., :3] @ axes.T
        self.capsules.append(vessel)

    def add_held_box(self, grip: Array, hand: Array) -> None:
        """A box around the capsule that fills a hand's grip, which reaches out of it."""
        rng, middle, radius, along = self._rng, grip[:, :3].mean(0), grip[0, 3], grip[1, :3] - grip[0, :3]
        out = unit(state.axes_of(hand) @ rng.normal((0, 0.8, 0.7), 0.2))
        across = unit(np.cross(out, along + state.axes_of(hand)[:, 0]))
        halves = (
            radius * np.array([0.95, 1, 0.9]) + (0, np.linalg.norm(along) / 2, 0) + (0, 30, 60) * rng.random(3) ** 2
        )
        axes = np.c_[across, np.cross(out, across), out]
        self._boxes.append(box(middle + out * (halves[2] - 0.9 * radius), halves, axes))

    def add_touched(self, hand: Array) -> None:
        """A box, a ball or a post against some fingertip, on its palmar side. It may hide a part of the hand."""
        rng, joints = self._rng, joints_of(hand)
        away = unit(state.axes_of(hand) @ rng.normal((0, 0.6, 0.8), 0.4))
        halves = 10 + 70 * rng.random(3) ** 1.5
        middle = joints[(joints @ away).argmax()] + away * (halves[2] + rng.uniform(-4, 10))
        axes = towards(away) @ rolls(rng.uniform(0, 7, 1))[0]
        if rng.random() < 0.5:
            self._boxes.append(box(middle, halves, axes))
        else:
            ends = middle + axes[:, 0] * rng.uniform(0, 90, (2, 1)) * ((-1,), (1,)) * (rng.random() < 0.7)
            self.capsules.append(np.c_[ends, np.full(2, halves[2])][None])

    def add_things(self) -> None:
        rng, clear = self._rng, self._clear
        for _ in range(rng.integers(3) if clear else rng.integers(1, 6)):
            away = clutter.directions((), rng) * (rng.uniform(330, 700) if clear else rng.uniform(0, 350))
            where = self._centre + (*away[:2], abs(away[2]) + 100 * clear)
            if (kind := rng.random()) < 0.16:
                self._put_vessel(where, from_vectors(rng.normal(0, 1.5, 3)))
            elif kind < 0.61:
                self.capsules.append(clutter.things(1, rng)[0] + (*where, 0))
            else:
                self._boxes.extend(clutter.heap(where, rng))

    def drawn(self, camera: Camera, shape: tuple[int, int]) -> Array:
        """A clean frame, often with a wall, and some with the ragged islands that a camera reads of a dark room."""
        rng, depth = self._rng, self._centre[2]
        middle, turn = np.array([0, 0, depth + 350 + 2500 * rng.random() ** 2]), from_vectors(rng.normal(0, 0.25, 3))
        frame = render_capsules(np.concatenate(self.capsules)[None], camera, shape)[0]
        if boxes := self._boxes + [box(middle, (9e3, 9e3, 10), turn)] * (rng.random() < 0.65):
            draw_boxes(np.array(boxes), camera, frame)
        if rng.random() < 0.22:
            islands = clutter.tatters(1, camera, shape, depth + rng.uniform(400 * self._clear, 1000), rng)[0]
            return clutter.in_front(frame, islands)
        return frame
