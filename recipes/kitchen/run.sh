#!/usr/bin/env bash
# Kraft's comparison of kitchen-sound recognisers, with kcat's own beside them.
#
#   --corpus PATH      class folders or a label table; `kitchen20` downloads that set.
#                      By default, a small synthetic kitchen.
#   --dict FILE        the corpus's variants and their classes
#   --recordings PATH  labelled recordings for stage 10. By default, mixtures of the test clips.
#   --rate HZ          for the HMM systems; give the lowest, if the corpus has several
#   --all              every table of the thesis's section 4.3, and the systems beyond it
#   --out DIR          where everything goes (exp/kitchen)
#   --stage N, --stop-stage N, --jobs N, --slurm "SBATCH OPTIONS"
set -euo pipefail

corpus='' dict='' recordings='' rate='' all=false out=exp/kitchen
options="corpus dict recordings rate all out"
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"

# An experiment is a folder, GAUSSIANS/TOPOLOGY-FEATURES, with a model, hypotheses and a score.
contexts=(1 7)
main=("$out"/15/{gmm,erg3}-{base,ica1,ica7})
bic=() beyond=("$out/beyond/texture")
if $all; then
  contexts=(1 3 5 7 9)
  bic=("$out"/bic/{gmm,erg2,erg3,erg4,fwd2,fwd3,fwd4}-{base,ica1,ica3,ica5,ica7,ica9})
  beyond+=("$out"/beyond/{erg3-lda7,auto-base,gmm-lda1-dynamics,erg3-base-variants})
  if python -c 'import huggingface_hub' 2>/dev/null; then
    beyond+=("$out/beyond/pretrained")
  else
    echo "To include the pretrained system, run bin/setup pretrained first." >&2
  fi
fi
thesis=("${main[@]}" ${bic[@]+"${bic[@]}"}) clips=("${main[@]}" "${beyond[@]}")
train=$out/db/train.tsv test=$out/db/test.tsv words=(--dict "$out/db/dict.tsv")

# The archive that an experiment's model takes.
feats() {
  case ${1##*/} in
    *-base*) echo "$out/feats/base.h5" ;;
    *-ica? | *-lda?) echo "$out/feats/logmel.h5" ;;
    texture) echo "$out/feats/texture.h5" ;;
  esac
}

note="Data: $corpus" warning=''
case $corpus in
  '')
    warning="The data is SYNTHETIC: these figures say nothing of real sound."
    corpus=$out/synthetic note=$warning
    ;;
  kitchen20) corpus=$(kcat fetch kitchen20) ;;
esac

if [[ $corpus == "$out/synthetic" ]] && stage 0 "synthesise a kitchen"; then
  kcat synth kitchen "$corpus"
fi

if stage 1 "check and split the data"; then
  kcat make-db "$corpus" "$out/db" ${dict:+--dict "$dict"}
fi

if stage 2 "extract features"; then
  for type in base logmel; do
    kcat extract-feats "$corpus" "$out/feats/$type.h5" --type $type ${rate:+--rate "$rate"}
  done
  kcat extract-feats "$corpus" "$out/feats/texture.h5" --type texture
fi

if stage 3 "estimate ICA"; then
  for n in "${contexts[@]}"; do
    kcat estimate-ica "$out/feats/logmel.h5" "$out/feats/ica$n.h5" --context "$n" --labels "$train"
  done
fi

if stage 4 "find the first states and Gaussians"; then
  for exp in "${thesis[@]}"; do
    system=${exp##*/} && transform=$out/feats/${system#*-}.h5
    [[ $system == *-ica? ]] || transform=''
    kcat kmeans-init "$(feats "$exp")" "$train" "$exp/init.h5" "${words[@]}" \
      --topology "${system%-*}" --gaussians "$(basename "${exp%/*}")" \
      ${transform:+--transform "$transform"}
  done
fi

if stage 5 "train the HMMs"; then
  for exp in "${thesis[@]}"; do
    kcat train-hmm "$(feats "$exp")" "$train" "$exp/init.h5" "$exp/model.h5" "${words[@]}" \
      --log "$exp/likelihood.txt"
  done
fi

if stage 6 "train the systems beyond the thesis"; then
  for exp in "${beyond[@]}"; do
    case ${exp##*/} in
      texture)
        kcat learn-filters "$(feats "$exp")" "$exp/filters.h5" --labels "$train"
        kcat train-texture "$(feats "$exp")" "$train" "$exp/filters.h5" "$exp/model.h5" \
          "${words[@]}" --held-out "$exp/held-out.tsv"
        ;;
      *-variants)
        kcat find-variants "$train" "$exp/db"
        kcat train "$exp/db/train.tsv" "$exp/model.h5" --system erg3-base \
          --dict "$exp/db/dict.tsv" ${rate:+--rate "$rate"}
        ;;
      *)
        kcat train "$train" "$exp/model.h5" --system "${exp##*/}" "${words[@]}" \
          ${rate:+--rate "$rate"}
        ;;
    esac
  done
fi

if stage 7 "decode the test clips"; then
  for exp in "${thesis[@]}" "${beyond[@]}"; do
    archive=$(feats "$exp")
    kcat decode "$exp/model.h5" ${archive:+"$archive" --labels} "$test" -o "$exp/hyp.tsv"
  done
fi

if stage 8 "score"; then
  for exp in "${thesis[@]}" "${beyond[@]}"; do
    kcat score "$test" "$exp/hyp.tsv" "${words[@]}" --confusion -o "$exp/score.txt"
  done
fi

if stage 9 "compare"; then
  {
    echo "$note"
    if $all; then
      printf '\nGaussians by BIC (tables 4.5, 4.7 to 4.9)\n'
      kcat compare "$test" "${bic[@]/%//hyp.tsv}" "${words[@]}" --grid ERR --grid PREC
      echo
      kcat info "${bic[@]/%//model.h5}" | grep -E '^(system|gaussians)' | paste - -
      printf '\nSignificance, with BIC (tables 4.6, 4.10 to 4.15)\n'
      for pattern in 'gmm-*' '???2-*' '???3-*' '???4-*' '*-base' '*-ica1' '*-ica7'; do
        # shellcheck disable=SC2086
        kcat sigtest "$test" "$out"/bic/$pattern/hyp.tsv "${words[@]}"
        echo
      done
    fi
    printf '\n15 Gaussians a variant (tables 4.16 to 4.18), and beyond the thesis\n'
    kcat compare "$test" "${clips[@]/%//hyp.tsv}" "${words[@]}"
    echo
    kcat sigtest "$test" "${clips[@]/%//hyp.tsv}" "${words[@]}"
  } | tee "$out/results.txt"
fi

heard=("$out"/15/{gmm,erg3}-{base,ica7}) && all_heard=("${heard[@]}" "$out/beyond/texture")
source=${recordings:-SIMULATED mixtures of the test clips} recordings=${recordings:-$out/mixes}

if stage 10 "continuous recognition"; then
  if [[ $recordings == "$out/mixes" ]]; then
    kcat mix "$test" "$recordings" --count 8
  fi
  for exp in "${all_heard[@]}"; do
    kcat decode "$exp/model.h5" "$recordings" --continuous -o "$exp/events.tsv"
    kcat score "$recordings" "$exp/events.tsv" "${words[@]}" -o "$exp/events-score.txt"
  done
  {
    printf '%s\nEvents in %s (tables 4.19 to 4.21)\n' "$note" "$source"
    kcat compare "$recordings" "${heard[@]/%//events.tsv}" "${words[@]}" \
      --grid CAPTURE --grid CA1 --grid FOVERLAP --transpose
    echo
    kcat compare "$recordings" "${all_heard[@]/%//events.tsv}" "${words[@]}"
    echo
    kcat sigtest "$recordings" "${all_heard[@]/%//events.tsv}" "${words[@]}"
  } | tee "$out/events.txt"
fi

if stage 11 "see and hear the results"; then
  texture=$out/beyond/texture events=("${all_heard[@]/%//events.tsv}")
  kcat plot filters "$out/feats/ica7.h5" -o "$out/plots/ica7.png" --note "$warning"
  kcat plot confusion "$test" "$texture/hyp.tsv" "${words[@]}" -o "$out/plots/confusion.png"
  kcat report "$test" "${clips[@]/%//hyp.tsv}" "${words[@]}" -o "$out/report.html" \
    --event-ref "$recordings" "${events[@]/#/--event-hyp=}" \
    --suspects "$texture/held-out.tsv" --train "$train" --title "Kitchen sounds"
  # The verdicts with which the tables of stages 9 and 10 end.
  [[ ! -f $out/results.txt ]] || printf '\nClips. %s\n' "$(tail -n 1 "$out/results.txt")"
  [[ ! -f $out/events.txt ]] || printf 'Events. %s\n' "$(tail -n 1 "$out/events.txt")"
  echo "Open $out/report.html in a browser." >&2
fi
