"""FOLDER OUT: kcat's cepstra of each WAV file, as bare float32 rows."""

import sys
from pathlib import Path

import numpy as np
import scipy.fft
import soundfile
from librosa import filters, stft

# What librosa.feature.mfcc does, without building the filters anew for each file.
bands = filters.mel(sr=44_100, n_fft=1024, n_mels=20, htk=True)
with Path(sys.argv[2]).open("wb") as out:
    for path in sorted(Path(sys.argv[1]).glob("*.wav")):
        samples = soundfile.read(path, dtype="int16")[0] * np.float32(2**-15)
        spectrum = stft(samples[220:], n_fft=1024, win_length=882, hop_length=441, window="hamming")
        log_mel = np.log((np.abs(spectrum) ** 2).T @ bands.T + 1e-20)
        out.write(scipy.fft.dct(log_mel, norm="ortho")[:, :13].tobytes())
