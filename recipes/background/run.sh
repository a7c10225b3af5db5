#!/usr/bin/env bash
# Learn what every texture model knows of the rest of the world: src/kcat/systems/texture/background.h5.
#
# Usage: recipes/background/run.sh EVERYDAY [WORK]
#
# EVERYDAY holds the class folders of the noise-of-life corpus. The Debian packages of sources.tsv
# (3 GB) are unpacked into WORK, by default exp/background; nothing is installed.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd) && "$here/../../bin/setup" pretrained
everyday=${1:?name the folder of everyday sounds} work=${2:-exp/background}
mkdir -p "$work/packages"

for package in $(tail -n +2 "$here/sources.tsv" | cut -f 2 | sort -u); do
  [[ -d $work/packages/$package ]] && continue
  (
    cd "$work" && apt-get download "$package" && dpkg-deb -x "$package"_*.deb unpacked
    # Two games keep their sounds in archives.
    find unpacked -type f \( -name public.zip -o -name '*.pk3' \) -execdir unzip -qo {} '*.ogg' \;
    mv unpacked "packages/$package" && rm "$package"_*.deb
  )
done

OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 "$here/../../.venv/bin/python" "$here/learn.py" \
  "$work/packages" "$everyday" "$work" openai/whisper-small
