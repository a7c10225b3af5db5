import resource
import shutil
import struct
import subprocess
import sys
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
from audio_files import CLICK, NOISE, RATE, SOUND, click_at, encode, refused, write

from kcat.core.errors import BadAudio, KcatError
from kcat.io.audio import AudioInfo, is_audio, probe, read_audio, read_blocks, write_audio

WRITERS = {
    "a.wav": write,
    "a.rf64": write,
    "a.w64": write,
    "a.aiff": write,
    "a.au": write,
    "a.flac": write,
    "a.ogg": write,
    "a.mp3": write,
    "ulaw.wav": lambda path: write(path, subtype="ULAW"),
    "a.opus": lambda path: encode(path, "libopus"),
    "flac.oga": lambda path: encode(path, "flac"),
    "lame.mp3": lambda path: encode(path, "libmp3lame"),
    "a.m4a": lambda path: encode(path, "aac"),
    "a.3gp": lambda path: encode(path, "aac"),
    "a.mp4": lambda path: encode(path, "aac", movflags="faststart"),
    "a.webm": lambda path: encode(path, "libopus"),
    "a.caf": write,
    "a.voc": write,
    "a.wv": lambda path: encode(path, "wavpack"),
    "a.tta": lambda path: encode(path, "tta"),
}


@pytest.fixture(scope="module", params=WRITERS)
def encoded(request, tmp_path_factory):
    return WRITERS[request.param](tmp_path_factory.mktemp("audio") / request.param)


def test_every_format_keeps_time_under_any_name(encoded, tmp_path, warnings):
    path = shutil.copy(encoded, tmp_path / "Küche 台所 %d:1.WAV")
    samples = read_audio(path, rate=RATE)
    assert samples.dtype == np.float32
    assert click_at(samples) == 1.5 * RATE
    assert len(samples) / RATE == pytest.approx(2, abs=0.025)
    assert probe(path) == AudioInfo(RATE, 1, pytest.approx(2, abs=0.025))
    assert is_audio(encoded) and not warnings


def test_every_cut_format_is_read_up_to_the_cut(encoded, tmp_path, capfd, warnings):
    data, path = encoded.read_bytes(), tmp_path / "cut"
    path.write_bytes(data[: len(data) * 8 // 10])
    if encoded.name in ("a.m4a", "a.3gp"):  # their index is at the end
        refused(path, "truncated")
    else:
        samples = read_audio(path, rate=RATE)
        assert 0.8 < len(samples) / RATE < 1.8
        assert probe(path).duration == pytest.approx(len(samples) / RATE, abs=0.025)
        expected = read_audio(encoded, rate=RATE)[: len(samples) - 2000]
        np.testing.assert_allclose(samples[:-2000], expected, atol=1e-4)
        assert len(warnings) == 1 and warnings[0].startswith(f"{path}: ")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "name, codec", [("a.wma", "wmav2"), ("a.ac3", "ac3"), ("a.mp2", "mp2"), ("a.mts", "aac")]
)
def test_formats_that_do_not_state_their_delay(tmp_path, name, codec, warnings):
    path = encode(tmp_path / name, codec, bit_rate=64_000)
    samples = read_audio(path, rate=RATE)
    assert click_at(samples) / RATE == pytest.approx(1.5, abs=0.05)
    assert probe(path).duration == pytest.approx(len(samples) / RATE, abs=0.001)
    assert is_audio(path) and not warnings


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_wav_equals_libsndfile(tmp_path, kind, subtype):
    path = write(tmp_path / "a.wav", NOISE[:-1], format=kind, subtype=subtype)
    expected = soundfile.read(path, dtype="float32")[0]
    np.testing.assert_array_equal(read_audio(path, rate=RATE, channel=2), expected[:, 2])
    np.testing.assert_allclose(read_audio(path, rate=RATE)[9:], expected.mean(1)[9:], atol=1e-7)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_wav_saved_from_a_pipe_is_whole(tmp_path, size):
    path = write(tmp_path / "a.wav")
    data = path.read_bytes()
    path.write_bytes(data[:40] + struct.pack("<I", size) + data[44:])
    assert probe(path).duration == 2
    assert len(read_audio(path, rate=RATE)) == 2 * RATE


@pytest.mark.parametrize(
    "name, codec, options", [("a.aac", "aac", {}), ("a.mp3", "libmp3lame", {"write_xing": "0"})]
)
def test_streams_with_no_length_are_read_to_their_end(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, **options)
    path.write_bytes(path.read_bytes() + b"APETAGEX" + bytes(200))
    samples = read_audio(path, rate=RATE)
    assert samples.argmax() / RATE == pytest.approx(1.5, abs=0.025)  # nothing states the delay
    assert probe(path).duration == pytest.approx(len(samples) / RATE, abs=0.025)


def test_flac_with_no_length(tmp_path, warnings):
    data = bytearray(write(tmp_path / "a.flac").read_bytes())
    data[22:26] = bytes(4)
    (tmp_path / "a.flac").write_bytes(data)
    assert (probe(tmp_path / "a.flac").duration, warnings) == (2, [])
    (tmp_path / "a.flac").write_bytes(data[:-100])  # as a recorder leaves it that dies
    assert probe(tmp_path / "a.flac").duration == len(SOUND) // 4096 * 4096 / RATE
    assert len(warnings) == 1


@pytest.mark.skipif(not shutil.which("sox"), reason="no sox")
def test_amr_keeps_time_through_its_pauses(tmp_path):
    source, path = write(tmp_path / "a.wav", CLICK), tmp_path / "a.amr"
    if subprocess.run(["sox", source, "-r", "8000", "-t", "amr-nb", path]).returncode:
        pytest.skip("sox has no AMR")
    assert read_audio(path, rate=RATE).argmax() / RATE == pytest.approx(1.5, abs=0.01)
    assert probe(path).duration == pytest.approx(2)


def test_time_that_a_recorder_left_out_is_silence(tmp_path):
    path = encode(tmp_path / "a.webm", "libopus", pause=RATE)
    assert read_audio(path, rate=RATE).argmax() / RATE == pytest.approx(2.5, abs=0.002)
    assert probe(path).duration == pytest.approx(3, abs=0.025)


def test_chained_ogg_is_read_whole(tmp_path):
    parts = [write(tmp_path / name).read_bytes() for name in ("a.ogg", "b.ogg")]
    (tmp_path / "both.ogg").write_bytes(b"".join(parts))
    assert len(read_audio(tmp_path / "both.ogg", rate=RATE)) / RATE == pytest.approx(4, abs=0.05)


def test_a_playlist_is_not_followed(tmp_path):
    encode(tmp_path / "a.aac", "aac")
    lists = {
        "list.mp4": "ffconcat version 1.0\nfile a.aac\n",
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.aac\n#EXT-X-ENDLIST\n",
    }
    for name, text in lists.items():
        (tmp_path / name).write_text(text)
        refused(tmp_path / name, "no audio format")


def test_bad_files_are_named_with_the_cause(tmp_path, capfd):
    refused(tmp_path / "missing.wav", "No such file")
    refused(tmp_path, "no regular file")
    header = write(tmp_path / "none.wav", SOUND[:0]).read_bytes()
    refused(tmp_path / "none.wav", "no audio")
    refused(write(tmp_path / "fast.wav", rate=1_000_000), "limit is 768,000")
    refused(write(tmp_path / "slow.wav", rate=1), "1 Hz; the lowest is 1,000")
    for data, cause in {
        b"": "empty",
        b"some text\n" * 99: "no audio format",
        header[:30]: "truncated",
        header[:24] + bytes(4) + header[28:]: "0 Hz",
    }.items():
        (tmp_path / "bad.mp3").write_bytes(data)
        refused(tmp_path / "bad.mp3", cause)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.wav", "a.aiff"])
@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e30])
def test_samples_that_are_not_finite_are_named(tmp_path, name, value):
    refused(write(tmp_path / name, np.append(SOUND, value), subtype="FLOAT"), "NaN")


def test_a_missing_channel_is_named(tmp_path):
    with pytest.raises(BadAudio, match=r"a\.wav: it has no channel 1"):
        read_audio(write(tmp_path / "a.wav"), rate=RATE, channel=1)


def test_a_dead_first_channel_changes_nothing(tmp_path):
    stereo = write(tmp_path / "stereo.flac", np.stack([0 * SOUND, SOUND], axis=1))
    mono = write(tmp_path / "mono.flac")
    difference = read_audio(stereo, rate=RATE) - read_audio(mono, rate=RATE)
    assert np.ptp(difference[9:]) < 1e-7  # a constant is no sound


@pytest.mark.parametrize("name, codec", [("a.mp4", "aac"), ("a.mkv", "flac")])
def test_a_video_gives_its_sound_track_with_the_channels_apart(tmp_path, name, codec):
    path = tmp_path / name
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", rate=1, width=16, height=16)
        sound = container.add_stream(codec, rate=RATE, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.stack([0 * SOUND, SOUND]), "fltp", "stereo")
        frame.sample_rate, frame.pts = RATE, 0
        picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
        for track, content in ((video, picture), (sound, frame), (video, None), (sound, None)):
            container.mux(track.encode(content))
    assert probe(path) == AudioInfo(RATE, 2, pytest.approx(2, abs=0.025))
    assert np.abs(read_audio(path, rate=RATE, channel=0)).max() < 1e-3
    assert click_at(read_audio(path, rate=RATE)) == 1.5 * RATE


def test_rate_width_and_layout_do_not_change_the_sound(tmp_path):
    expected = read_audio(write(tmp_path / "a.wav", CLICK), rate=16_000)
    for name, rate, subtype, channels in [
        ("b.flac", 44_100, "PCM_24", 2),
        ("c.aiff", 22_050, "PCM_16", 6),
        ("d.wav", 96_000, "FLOAT", 1),
    ]:
        click = 0.7 * np.sinc(3000 * (np.arange(2 * rate) / rate - 1.5))
        path = write(tmp_path / name, np.tile(click[:, None], channels), rate, subtype=subtype)
        np.testing.assert_allclose(read_audio(path, rate=16_000), expected, atol=1e-3)


def test_memory_is_bounded_even_when_upsampling(tmp_path):
    path = write(tmp_path / "a.wav", rate=1000)
    tracemalloc.start()
    length = sum(map(len, read_blocks(path, rate=RATE)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == len(SOUND) * RATE // 1000
    assert peak < length  # a quarter of its bytes


@pytest.mark.parametrize(
    "name, rate, loaded", [("a.wav", RATE, []), ("a.flac", 16_000, ["soundfile", "soxr"])]
)
def test_a_clip_loads_only_the_libraries_it_needs(tmp_path, name, rate, loaded):
    code = (
        "import sys, pathlib, kcat.io.audio as audio\n"
        f"audio.read_audio(pathlib.Path(sys.argv[1]), rate={rate})\n"
        "print(*sorted({'av', 'scipy', 'soxr', 'soundfile'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, write(tmp_path / name)]
    assert subprocess.check_output(command, text=True).split() == loaded


def test_audio_is_known_by_name(tmp_path):
    names = ["a.WAV", "b.c.m4a", "._a.wav", ".DS_Store", "Thumbs.db", "a.txt"]
    assert [name for name in names if is_audio(tmp_path / name)] == names[:2]


@pytest.mark.parametrize("suffix", [".wav", ".FLAC", ".aiff"])
def test_writing_round_trips_and_repeats(tmp_path, suffix):
    one, two = tmp_path / f"one{suffix}", tmp_path / f"two{suffix}"
    write_audio(one, [SOUND], RATE)
    write_audio(two, iter(np.array_split(SOUND, 7)), RATE)
    assert one.read_bytes() == two.read_bytes()
    np.testing.assert_allclose(read_audio(one, rate=RATE), SOUND, atol=2**-15)


def test_clipping_is_reported(tmp_path, warnings):
    write_audio(tmp_path / "a.wav", [np.array([0.5, 2, -2])], RATE)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav", rate=RATE), [0.5, 1, -1], atol=1e-4)
    assert "2 samples" in warnings[0]


@pytest.mark.parametrize(
    "name, blocks, cause",
    [
        ("a.xyz", [SOUND], "must end in"),
        ("a.wav", [SOUND, SOUND * np.nan], "NaN"),
        ("a.wav", [], "no audio"),
    ],
)
def test_a_refused_write_leaves_nothing(tmp_path, name, blocks, cause):
    with pytest.raises(KcatError, match=cause):
        write_audio(tmp_path / name, blocks, RATE)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    write_audio(tmp_path / name, [SOUND], RATE)
    old, limits = (tmp_path / name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(KcatError, match="cannot write it"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) - 100, limits[1]))
        try:
            write_audio(tmp_path / name, [SOUND], RATE)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]
