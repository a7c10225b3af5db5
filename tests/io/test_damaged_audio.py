"""Wrong lengths, damage, joins and pauses: what a file holds is read, at its true time."""

import struct

import av
import numpy as np
import pytest
from audio_files import CLICK, RATE, SOUND, click_at, encode, refused, write

from kcat.core.errors import BadAudio, KcatError
from kcat.data.source import FeatureSource
from kcat.features.catalogue import front_end
from kcat.io.audio import probe, read_audio, read_blocks

SIZE_FIELDS = {  # the options of the file, the text before its size, the offset from that, the type
    "a.wav": ({}, b"data", 4, "<I"),
    "24.wav": ({"subtype": "PCM_24"}, b"data", 4, "<I"),
    "ulaw.wav": ({"subtype": "ULAW"}, b"data", 4, "<I"),
    "rifx.wav": ({"endian": "BIG"}, b"data", 4, ">I"),
    "a.rf64": ({}, b"ds64", 16, "<Q"),
    "a.aiff": ({"subtype": "PCM_24"}, b"SSND", 4, ">I"),
    "little.aiff": ({"endian": "LITTLE"}, b"SSND", 4, ">I"),
    "a.au": ({}, b".snd", 8, ">I"),
    "a.caf": ({}, b"data", 4, ">Q"),
    "a.flac": ({}, b"fLaC", 22, ">I"),
}


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content


def read(path):
    """The samples, after a check that `probe` gives their length."""
    duration, samples = probe(path).duration, read_audio(path, rate=RATE)
    assert duration == pytest.approx(len(samples) / RATE, abs=0.03)
    return samples


@pytest.mark.parametrize("name", SIZE_FIELDS)
@pytest.mark.parametrize("size", [8, 20_001, 10**9])
def test_a_wrong_length_changes_no_sample(tmp_path, warnings, name, size):
    options, text, offset, kind = SIZE_FIELDS[name]
    path = write(tmp_path / name, **options)
    expected, data = read(path), bytearray(path.read_bytes())
    struct.pack_into(kind, data, data.index(text) + offset, size)
    path.write_bytes(data)
    np.testing.assert_array_equal(read(path), expected)
    assert len(warnings) == 1 and warnings[0].startswith(f"{path}: ")


@pytest.mark.parametrize("size", [0, 100])
def test_a_wav_that_starts_with_silence_goes_on_past_its_header(tmp_path, warnings, size):
    data = write(tmp_path / "a.wav", np.append(np.zeros(4 * RATE), SOUND)).read_bytes()
    (tmp_path / "a.wav").write_bytes(data[:40] + struct.pack("<I", size) + data[44:])
    assert click_at(read(tmp_path / "a.wav")) == 5.5 * RATE
    assert len(warnings) == 1 and "goes on past" in warnings[0]


@pytest.mark.parametrize("tags", [b"", chunk(b"LIST", b"x" * 400)], ids=["bare", "tagged"])
def test_a_wav_size_that_wrapped_at_4_gb(tmp_path, warnings, tags):
    path = write(tmp_path / "a.wav")
    with path.open("r+b") as file:  # a sparse file
        file.truncate(2**32 + path.stat().st_size)
        file.seek(0, 2)
        file.write(tags)
    assert probe(path).duration == pytest.approx(2**31 / RATE + 2, abs=1e-6)
    assert len(warnings) == 1
    path.unlink()


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.flac", "a.ogg"])
def test_tags_and_padding_are_not_audio(tmp_path, warnings, name):
    path = write(tmp_path / name)
    data, expected = path.read_bytes(), read(path)
    endings = [b"TAG" + b"x" * 125]
    if name == "a.wav":
        endings += [bytes(400), chunk(b"guan", b"x" * 400), chunk(b"LIST", b"x" * 999)[:400]]
    for ending in endings:
        path.write_bytes(data + ending)
        np.testing.assert_array_equal(read(path), expected)
    assert not warnings


def test_tags_after_an_empty_wav_are_not_audio(tmp_path):
    path = write(tmp_path / "a.wav", SOUND[:0])
    path.write_bytes(path.read_bytes() + chunk(b"LIST", b"x" * 400))
    refused(path, "no audio")


@pytest.mark.parametrize("name", ["a.flac", "a.ogg", "a.m4a"])
@pytest.mark.parametrize("size", [1, 600])
def test_sound_after_damage_keeps_its_time(tmp_path, warnings, name, size):
    path, samples = tmp_path / name, np.append(np.tile(SOUND - CLICK, 2), SOUND).astype(np.float32)
    encode(path, "aac", samples=samples) if name == "a.m4a" else write(path, samples)
    data = bytearray(path.read_bytes())
    start = len(data) // 2
    if name == "a.m4a":  # it has no checksum, so only a packet's start is sure to matter
        with av.open(path) as container:
            start = list(container.demux())[100].pos
    data[start : start + size] = bytes(byte ^ 0x55 for byte in data[start : start + size])
    path.write_bytes(data)
    found = read(path)
    assert (len(found), click_at(found)) == (6 * RATE, 5.5 * RATE)
    assert len(warnings) == 1


@pytest.mark.parametrize(
    "name, codec, rate",
    [
        ("a.wav", "pcm_s16le", RATE),
        ("a.opus", "libopus", RATE),
        ("a.mp3", "libmp3lame", RATE),
        ("a.mp3", "libmp3lame", 32_000),
        ("a.aac", "aac", 24_000),
    ],
)
def test_joined_files_are_read_whole(tmp_path, name, codec, rate):
    path, quiet = tmp_path / name, (SOUND - CLICK).astype(np.float32)
    first = encode(
        path, codec, samples=quiet[: 2 * rate], rate=rate, fflags="bitexact"
    ).read_bytes()
    path.write_bytes(first + encode(path, codec, fflags="bitexact").read_bytes())
    samples = read(path)
    assert len(samples) / RATE == pytest.approx(4.07, abs=0.08)  # each part has its codec's delay
    assert samples.argmax() / RATE == pytest.approx(3.57, abs=0.08)


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.au", "a.flac"])
def test_a_joined_file_that_cannot_be_read_is_reported(tmp_path, warnings, name):
    path = tmp_path / name
    path.write_bytes(
        write(path).read_bytes() + write(path, rate=8000 if name == "a.wav" else RATE).read_bytes()
    )
    assert len(read(path)) == 2 * RATE
    assert len(warnings) == 1 and "joined" in warnings[0]


@pytest.mark.parametrize("seconds", [0.2, 2])
def test_an_ogg_file_whose_last_page_claims_a_month(tmp_path, warnings, seconds):
    path = write(tmp_path / "a.ogg", SOUND[: round(seconds * RATE)])
    data = bytearray(path.read_bytes())
    page, checksum = data.rindex(b"OggS"), 0
    struct.pack_into("<q", data, page + 6, 30 * 86_400 * RATE)
    struct.pack_into("<I", data, page + 22, 0)
    for byte in data[page:]:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x1_04C1_1DB7 if checksum >> 31 else 0)
    struct.pack_into("<I", data, page + 22, checksum)
    path.write_bytes(data)
    assert len(read(path)) / RATE == pytest.approx(seconds, abs=0.03)
    assert len(warnings) == 1


def video(path, codec, late):
    with av.open(str(path), "w") as container:
        pictures = container.add_stream("mpeg4", rate=2, width=16, height=16)
        sound = container.add_stream(codec, rate=RATE, layout="mono")
        for number in range(round(2 * late) + 4):
            picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            picture.pts = number
            container.mux(pictures.encode(picture))
        frame = av.AudioFrame.from_ndarray(SOUND[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, round(late * RATE)
        for track, content in ((sound, frame), (pictures, None), (sound, None)):
            container.mux(track.encode(content))
    return path


@pytest.mark.parametrize(
    "name, codec, late",
    [("a.mkv", "aac", 4), ("a.mkv", "flac", 0.06), ("a.mp4", "aac", 4), ("a.ts", "aac", 30)],
)
def test_sound_that_starts_late_in_a_video_has_the_time_of_a_player(
    tmp_path, warnings, name, codec, late
):
    samples = read(video(tmp_path / name, codec, late))
    assert samples.argmax() / RATE == pytest.approx(late + 1.5, abs=0.002)
    assert not warnings


@pytest.mark.parametrize("name, codec", [("a.mka", "pcm_s16le"), ("a.m4a", "aac")])
def test_a_small_file_may_not_call_for_hours_of_silence(tmp_path, warnings, name, codec):
    path = encode(tmp_path / name, codec, pause=7 * 3600 * RATE)
    refused(path, "gaps in seconds is 25,.*the limit is 21,600")
    assert not warnings


def audiomoth(path, comment, sectors):
    """Two sounds of 1,024 samples. Between them is a count of so many sectors of 256 samples."""
    bits = [1 if sectors >> bit & 1 else -1 for bit in range(32)]
    sound = np.full(1024, 16_384)
    samples = np.concatenate([np.zeros(12), sound, bits, np.zeros(224), sound]).astype("<i2")
    tags = chunk(b"ICMT", comment.ljust(384, b"\0")) + chunk(b"IART", b"AudioMoth".ljust(32, b"\0"))
    layout = struct.pack("<HHIIHH", 1, 1, RATE, 2 * RATE, 2, 16)
    header = b"WAVE" + chunk(b"fmt ", layout) + chunk(b"LIST", b"INFO" + tags)
    path.write_bytes(chunk(b"RIFF", header + chunk(b"data", samples.tobytes())))
    return path


@pytest.mark.parametrize(
    "name, comment, between",
    [
        ("20240101_060000T.WAV", b"", 2500 * 256),
        ("renamed.wav", b"Amplitude threshold was 512.", 2500 * 256),
        ("20240101_060000.WAV", b"Recorded at 06:00:00", 256),
    ],
)
def test_a_triggered_audiomoth_file_gets_its_pauses_back(tmp_path, name, comment, between):
    samples = read(audiomoth(tmp_path / name, comment, 2500))
    expected = np.repeat([0, 0.5, 0, 0.5], [12, 1024, between, 1024])
    np.testing.assert_allclose(samples, expected, atol=0 if between > 256 else 1e-4)


def test_audiomoth_pauses_have_a_limit(tmp_path):
    refused(audiomoth(tmp_path / "a.wav", b"Frequency trigger", 2**31), "the limit is 86,400")


def test_audio_that_changes_while_it_is_read_is_an_error(tmp_path):
    path = write(tmp_path / "a.wav", np.tile(SOUND, 4))
    blocks = read_blocks(path, rate=RATE)
    next(blocks)
    write(path)
    with pytest.raises(KcatError, match=r"a\.wav: it changed during the run"):
        list(blocks)


def test_audio_that_is_deleted_while_it_is_read_is_said_to_be_gone(tmp_path):
    blocks = read_blocks(path := write(tmp_path / "a.wav", np.tile(SOUND, 4)), rate=RATE)
    next(blocks)
    path.unlink()
    with pytest.raises(KcatError, match="it is gone"):
        list(blocks)


@pytest.mark.parametrize("content", [SOUND[:RATE], SOUND * np.nan])
def test_audio_that_is_replaced_after_its_check_is_not_skipped(tmp_path, content):
    paths = [write(tmp_path / name) for name in ("a.wav", "b.wav")]
    source = FeatureSource.open(paths, front_end("base"), skip_bad=True)
    write(tmp_path / "new.wav", content, subtype="FLOAT").replace(paths[1])
    with pytest.raises(KcatError, match=r"b\.wav: it changed during the run") as error:
        source.map(lambda recording: list(recording.read()), "Reading")
    assert not isinstance(error.value, BadAudio)


@pytest.mark.parametrize(("channels", "stride"), [(1, 4), (1, 1), (2, 2)])
def test_a_wrong_block_size_changes_no_sample(tmp_path, channels, stride):
    path = write(tmp_path / "a.wav", np.tile(SOUND[:, None], channels))
    expected, data = read(path), bytearray(path.read_bytes())
    struct.pack_into("<IH", data, data.index(b"fmt ") + 16, RATE * stride, stride)
    path.write_bytes(data)
    np.testing.assert_array_equal(read(path), expected)
