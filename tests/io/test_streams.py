import json
import struct
import zlib

import numpy as np
import pytest

from rbfhand import InputError
from rbfhand.bench.live import gy_packet
from rbfhand.io.clips import read_clip
from rbfhand.io.streams.parser import Parser

FRAMES = (22 + np.random.default_rng(0).normal(0, 0.4, (4, 24, 32)) + 9 * (np.arange(32) // 8 == 1)).round(2)
NAMES = [f"p{i}" for i in range(768)]


def cells(values, style="{:.2f}"):
    return [style.format(value) for value in np.ravel(values)]


def lines(line, head=""):
    return head + "".join(line(i, cells(frame)) + "\n" for i, frame in enumerate(FRAMES))


def blocks(row, between="\n"):
    return "".join("".join(row(i, cells(r)) + "\n" for i, r in enumerate(frame)) + between for frame in FRAMES)


PLAIN = lines(lambda i, c: ",".join(c))
LOGS = {
    "plain": PLAIN,
    "no last newline": PLAIN.strip(),
    "trailing comma and CRLF": lines(lambda i, c: ",".join(c) + ",\r"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "spaces": lines(lambda i, c: " ".join(c)),
    "savetxt": "".join(" ".join(cells(frame, "{:.18e}")) + "\n" for frame in FRAMES),
    "tabs": lines(lambda i, c: "\t".join(c)),
    "semicolons and decimal commas": lines(lambda i, c: ";".join(c).replace(".", ",")),
    "spaces and decimal commas": lines(lambda i, c: " ".join(c).replace(".", ",")),
    "quoted": lines(lambda i, c: ",".join(f'"{cell}"' for cell in c)),
    "quoted decimal commas": lines(lambda i, c: ",".join(f'"{cell}"'.replace(".", ",") for cell in c)),
    "units": lines(lambda i, c: ", ".join(f"{cell} °C" for cell in c)),
    "dates": lines(lambda i, c: f"2026-08-13 19:40:3{i}," + ",".join(c)),
    "serial monitor": lines(lambda i, c: f"19:40:3{i}.125 -> " + ",".join(c)),
    "labelled": lines(lambda i, c: f"Frame {i}: " + ",".join(c)),
    "millis": lines(lambda i, c: f"{20 + i}," + ",".join(c)),
    "seconds and ambient last": lines(lambda i, c: f"{1.7e9 + i:.3f}," + ",".join(c) + ",31.50"),
    "named columns": lines(lambda i, c: f"22.10,{','.join(c)},22.30", f"Title\n\nroom 1,{','.join(NAMES)},t2\n"),
    "sorted columns": lines(lambda i, c: ",".join(np.array(c)[np.argsort(NAMES)]), ",".join(sorted(NAMES)) + "\n"),
    "pandas": lines(lambda i, c: f"{i},{','.join(c)}", f",{','.join(map(str, range(768)))}\n"),
    "TAPOR": lines(lambda i, c: f'{{ "Timestamp": "none", "loc_ts":{i}, "AT":23.1, "data":[{",".join(c)},]}}'),
    "nested JSON": "".join(json.dumps({"t": 1, "frame": frame.tolist()}) + "\n" for frame in FRAMES),
    "rows": blocks(lambda i, c: ", ".join(c) + ", ", "\n=====\nAmbient temperature = 30.12 degC\n\n"),
    "rows with nothing between": blocks(lambda i, c: " ".join(c), ""),
    "rows from a spreadsheet": blocks(lambda i, c: ",".join(c), "Next" + "," * 31 + "\n" + "," * 31 + "\n"),
    "numbered rows": blocks(lambda i, c: f"{i}," + ",".join(c)),
    "a pixel a line": "".join(f"Pixel {i}: {cell}C\n" for frame in FRAMES for i, cell in enumerate(cells(frame))),
}


def parse(data, piece=10**9, live=False):
    parser = Parser(live)
    records = [record for at in range(0, len(data), piece) for record in parser.feed(data[at : at + piece])]
    return np.array([record.frame for record in records + parser.feed(b"", last=True)]), parser.skipped


def firmware_packet(frame, version=1):
    payload = struct.pack("<IIBBBB", 1, 2, 55, 0, 0, 0) + bytes(126) + np.rint(frame * 100).astype("<i2").tobytes()
    packet = b"\xa7\x68" + struct.pack("<BBH", version, 1, len(payload)) + payload
    return packet + struct.pack("<I", zlib.crc32(packet))


@pytest.mark.parametrize("kind", LOGS)
def test_every_log_gives_the_same_frames_in_pieces_of_any_size(kind):
    for encoding, piece in (("utf-8", 10**9), ("utf-8-sig", 37), ("utf-16", 1001)):
        frames, skipped = parse(LOGS[kind].encode(encoding), piece)
        np.testing.assert_allclose(frames, FRAMES, atol=1e-4)
        assert skipped == (kind == "named columns")


def test_missing_values_stay_in_their_places():
    values = cells(FRAMES[0])
    values[0], values[40], values[99] = "", "nan", "ovf"
    assert np.flatnonzero(np.isnan(parse(",".join(values).encode())[0])).tolist() == [0, 40, 99]
    assert len(parse(f"{PLAIN}Total,{PLAIN.split()[0]}".encode())[0]) == 4


@pytest.mark.parametrize("kind", ["plain", "millis", "pandas", "TAPOR", "rows", "a pixel a line"])
@pytest.mark.parametrize("live", [False, True])
def test_lost_bytes_never_shift_a_frame(kind, live):
    rng, whole = np.random.default_rng(1), LOGS[kind].encode()
    for _ in range(40):
        at, lost = rng.integers(len(whole)), rng.choice([1, 6, 40, 224, 500])
        frames, skipped = parse(whole + whole[:at] + whole[at + lost :] + whole, 4096, live)
        wrong = (np.abs(frames[:, None] - FRAMES) > 0.01).sum((2, 3)).min(1)
        assert len(frames) >= 10 and wrong.max() <= 1 and (len(frames) == 12 or skipped)  # text has no checksum


@pytest.mark.parametrize("kind", ["GY", "firmware"])
def test_only_whole_packets_are_taken_and_none_of_those_is_lost(kind):
    rng, kept, stream = np.random.default_rng(2), [], b"\x07\x5a"
    for index in rng.integers(4, size=600):
        packet = bytearray((gy_packet if kind == "GY" else firmware_packet)(FRAMES[index]))
        at, fate = rng.integers(len(packet) - 8), rng.integers(4)
        if fate == 0:
            del packet[at : at + rng.choice([1, 2, 7])]
        elif fate == 1:
            packet[at] ^= 1 << rng.integers(8)
        else:
            kept.append(index)
        stream += packet
    frames, skipped = parse(stream, 777)
    np.testing.assert_allclose(frames, FRAMES[kept], atol=1e-4)
    assert 0.95 * (600 - len(kept)) <= skipped <= 601 - len(kept)


def test_a_later_protocol_is_named():
    assert "version 2" in Parser().feed(firmware_packet(FRAMES[0], 2))[0].fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines(lambda i, c: ",".join(c[:192])), "MLX90641"),
        (lines(lambda i, c: ",".join(c[:64])), "64 numbers"),
        (lines(lambda i, c: "22.10," + ",".join(c)), "add a header"),
        ("\n".join(LOGS["rows with nothing between"].splitlines()[1:]), "blocks of 24"),
        (lines(lambda i, c: ",".join(c), f"room,{','.join(NAMES[1:])}\n"), "names 767"),
        ("", "no frames"),
        ("x" * 2**25, "not a log"),
    ],
    ids=lambda text: text[-12:],
)
def test_what_cannot_be_read_names_its_cause(text, cause, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_clip(tmp_path / "a.csv")
