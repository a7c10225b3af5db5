#!/usr/bin/env bash
# The tables of docs/results.md. Usage: benchmarks/accuracy.sh DATA OUT PART...
#
# DATA holds kitchen20/, esc10.tsv, cooking/, birdsong/, responses/ and unknown/. The parts are kitchen20,
# grouped, esc10, cooking, birdsong, examples, robustness (after cooking) and ica.
# SYSTEMS replaces a part's own list, as in SYSTEMS=pretrained.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd) && "$here/../bin/setup" && PATH=$here/../.venv/bin:$PATH
data=$1 out=$2 && shift 2
export KCAT_REUSE=1

# clips SOURCE "SYSTEM..." [OPTION...]
clips() {
  for system in ${SYSTEMS:-$2}; do
    kcat crossval "$1" --system "$system" "${@:3}" -o "$dir/$system.tsv"
  done
  kcat compare "$1" "$dir"/*.tsv --format markdown
}

# events TRAIN TEST "SYSTEM..." [OPTION...]
events() {
  for system in ${SYSTEMS:-$3}; do
    kcat train "$1" "$dir/$system.h5" --system "$system" >&2
    kcat decode "$dir/$system.h5" "$2" --continuous -o "$dir/$system.tsv"
  done
  kcat compare "$2" "$dir"/*.tsv "${@:4}" --format markdown
}

# Why ICA loses to BASE: each line changes one thing.
ica() {
  while read -r name options; do
    # shellcheck disable=SC2086
    kcat crossval "$data/kitchen20" --system $options -o "$dir/$name.tsv"
  done <<LIST
base gmm-base
base-without-deltas gmm-cepstra
ica1 gmm-ica1
ica7 gmm-ica7
ica7-level-removed gmm-ica7-shape
ica7-mean-removed gmm-ica7-norm-logmel
ica7-39-dimensions gmm-ica7 --dimensions 39
ica7-80-dimensions gmm-ica7 --dimensions 80
ica7-60-gaussians gmm-ica7 --gaussians 60
ica1-of-base gmm-ica1-base --dimensions 39
LIST
  kcat compare "$data/kitchen20" "$dir"/*.tsv --format markdown
}

for part in "$@"; do
  dir=$out/$part && printf '\n%s\n\n' "$part"
  case $part in
    kitchen20)
      clips "$data/kitchen20" "gmm-base erg3-ica7 erg3-lda7 perclass-ica7 auto-base gmm-lda1-dynamics texture"
      ;;
    grouped) clips "$data/kitchen20" "gmm-base texture" --folds 5 ;;
    esc10) clips "$data/esc10.tsv" "gmm-base texture" ;;
    cooking) events "$data/cooking/train.tsv" "$data/cooking/test" "gmm-base texture" ;;
    birdsong)
      events "$data/birdsong/train" "$data/birdsong/test" "erg3-base texture" \
        --collar 0.02 --onset-only
      ;;
    examples) python "$here/accuracy_examples.py" "$data" ;;
    robustness) python "$here/accuracy_robustness.py" "$data" "$out/cooking/texture.h5" ;;
    ica) ica ;;
    *) echo "error: unknown part '$part'" >&2 && exit 2 ;;
  esac
done
