"""Following hands through consecutive frames, with any method."""

from itertools import combinations, count

from rbfhand.arrays import Array
from rbfhand.hand.state import is_left
from rbfhand.search.detection import SIDES, Detection, Frame, Method, Wanted
from rbfhand.search.duplicates import are_one
from rbfhand.tracking.track import Track

Found = dict[Track, Detection]


class Tracker:
    """Starts each hand from its last pose. It searches the whole frame in the same call if that goes badly, and
    now and then for a further hand."""

    def __init__(self, method: Method, wanted: Wanted) -> None:
        self._method, self._settings = method, method.tracking
        self._given = wanted._replace(most_hands=min(wanted.most_hands, method.most_hands))
        self._tracks: list[Track] = []  # the oldest first, with those that were lost a moment ago
        self._ids, self._unsearched = count(), 0

    def __call__(self, frame: Frame, interval: float) -> list[Detection]:
        """The hands in a frame that comes `interval` seconds after the last; first the one followed longest."""
        found = self._followed(frame)
        doubted = [track for track, hand in found.items() if track.doubts(hand)]
        self._unsearched += 1
        due = not found or len(found) < len(self._tracks) or self._unsearched >= self._settings.vacancy
        if doubted or (due and len(found) < self._given.most_hands):
            self._unsearched = 0
            self._place(frame, self._searched(frame, found, doubted), found, interval)
        hands = [track.extend(found.get(track), interval) for track in self._tracks]
        self._tracks = [track for track in self._tracks if track.unseen <= self._settings.memory]
        return [hand for hand in hands if hand]

    def keep_sign(self, hand: int, quaternion: Array) -> None:
        """Negate a hand's quaternion in place, if it is then nearer to that hand's last one."""
        next(track for track in self._tracks if track.id == hand).keep_sign(quaternion)

    def _followed(self, frame: Frame) -> Found:
        found = {
            track: track.last
            for track in self._tracks
            if not track.unseen and frame.camera in (None, track.last.camera)
        }
        for track in list(found):
            others = tuple(hand.state for other, hand in found.items() if other is not track)
            if hand := self._method.follow(frame, track.wanted._replace(taken=others), found.pop(track)):
                found[track] = hand
        for pair in combinations(list(found), 2):
            if all(track in found for track in pair) and self._are_one(*(found[track] for track in pair)):
                del found[min(pair, key=lambda track: found[track].confidence)]
        return found

    def _searched(self, frame: Frame, found: Found, doubted: list[Track]) -> list[Detection]:
        """Search for all but the hands that are not in doubt. Returns those that are not being followed.

        A followed hand is replaced by a better pose at its place, and dropped for a surer hand if there is no room.
        """
        settled = tuple(hand.state for track, hand in found.items() if track not in doubted)
        wanted, most = self._given, self._given.most_hands
        for track, hand in found.items():
            if len(found) > 1 or not track.is_worse(hand):  # else it may be another hand, and so another camera
                frame = frame if frame.camera else frame._replace(camera=hand.camera)
                wanted = track.wanted if most == 1 else wanted
        new = []
        for fresh in self._method.detect(frame, wanted._replace(most_hands=most - len(settled), taken=settled)):
            if same := next((track for track in doubted if self._are_one(found[track], fresh)), None):
                doubted.remove(same)
                found[same] = same.better(found[same], fresh)
            else:
                new.append(fresh)
        for track in sorted(doubted, key=lambda track: found[track].confidence):
            room = most - len(found)
            if len(new) > room and found[track].confidence < min(new[room].confidence, self._settings.sure):
                del found[track]
        return new[: most - len(found)]

    def _place(self, frame: Frame, new: list[Detection], found: Found, interval: float) -> None:
        """Give each new hand the lost track that it continues best, or one of its own."""
        lost, left = [track for track in self._tracks if track not in found], dict(enumerate(new))
        misses = {(track, index): track.miss(hand, interval) for track in lost for index, hand in left.items()}
        for track, index in sorted(misses, key=misses.__getitem__):
            if misses[track, index] < 1 and track not in found and index in left:
                others = (*found.values(), *(hand for other, hand in left.items() if other != index))
                if hand := self._on_side_of(track, frame, left[index], others):
                    found[track] = track.restart(hand)
                    del left[index]
        for hand in left.values():
            self._tracks.append(track := Track(next(self._ids), hand, self._given, self._settings))
            found[track] = hand

    def _on_side_of(
        self, track: Track, frame: Frame, hand: Detection, others: tuple[Detection, ...]
    ) -> Detection | None:
        """A hand as one of a track's side, if that is firm; None if it is clearly of the other."""
        if not track.is_firm or is_left(hand.state) == track.is_left:
            return hand
        wanted = self._given._replace(sides=SIDES["left" if track.is_left else "right"], most_hands=1)
        frame, taken = frame._replace(camera=hand.camera), tuple(other.state for other in others)
        again = self._method.detect(frame, wanted._replace(taken=taken))
        return again[0] if again and self._are_one(again[0], hand) else None

    def _are_one(self, first: Detection, second: Detection) -> bool:
        return are_one(first.state, second.state, self._settings.jump)
