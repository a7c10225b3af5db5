#!/usr/bin/env bash
# Peltonen's experiments in recognising auditory scenes, with kcat's texture system beside them.
#
#   --corpus PATH      class folders, a label table, or the meta file of a DCASE or TUT scene set.
#                      By default, synthetic scenes.
#   --dict FILE        groups the scenes into metaclasses. Repeat it for more.
#   --features LIST    those of figure 1, such as "bands mfcc var-zcr+flux"
#   --sweeps LIST      those of section 4, such as "neighbours-5 window-0.5 gaussians-10"
#   --out DIR          where everything goes (exp/scenes)
#   --stage N, --stop-stage N, --jobs N, --slurm "SBATCH OPTIONS"
set -euo pipefail

basic="zcr energy bands4 bands centroid bandwidth rolloff flux lpc lpcc mfcc"
features="$basic delta-bands bands+delta-bands var-bands combined"
corpus='' dict=() sweeps='' out=exp/scenes
options="corpus dict features sweeps out"
# shellcheck source=recipes/common.sh
source "$(dirname "$0")/../common.sh"

note="Data: $corpus."
if [[ -z $corpus ]]; then
  corpus=$out/synthetic note="The data is SYNTHETIC: these figures say nothing of real sound."
  ((${#dict[@]})) || dict=("$corpus"/dictionaries/{metaclasses,indoors}.tsv)
  if stage 0 "synthesise scenes"; then
    kcat synth scenes "$corpus"
  fi
fi

# The paper's windows and test lengths, as far as the mean recording goes.
seconds=$(kcat info "$corpus" | awk '$1 == "(all)" { print int($3 / $2 + 0.95) }')
shorter() { printf '%s\n' "$@" | awk -v most="$seconds" '$1 < most'; }
lengths=() curves=(knn-bands knn-lpcc knn-bandwidth gmm-mfcc)
for n in $(shorter 0.25 0.5 1 2 5 10 20 30 60 100) $((seconds < 160 ? seconds : 160)); do
  lengths+=("$n")
done
if [[ -z $sweeps ]]; then
  sweeps=$(echo neighbours-{1,5,11,25} gaussians-{1,2,5,10,20})
  sweeps+=" $(shorter 0.05 0.125 0.25 0.5 1 2 4 8 | sed 's/^/window-/')"
fi

# An experiment is a file of hypotheses, named after its system or its setting.
figure1=() figure2=() swept=() folds=("$out"/folds/{knn-bands,gmm-mfcc,knn-combined,texture}.tsv)
for name in $features; do figure1+=("$out"/features/{knn,gmm}-"$name".tsv); done
for name in $sweeps; do swept+=("$out/sweeps/$name.tsv"); done
for name in "${curves[@]}"; do
  for n in "${lengths[@]}"; do figure2+=("$out/lengths/$name/$name@$n.tsv"); done
done
table2=$out/features/gmm-mfcc.tsv
ref=$out/lengths/gmm-mfcc/tested.tsv # without the classes that are too rare to test

leave_one_out() {
  kcat crossval "$out/feats/paper.h5" --leave-one-out --train-seconds 160 --system "$@"
}

if stage 1 "extract features"; then
  kcat extract-feats "$corpus" "$out/feats/paper.h5" --type "${basic// /+}"
  kcat extract-feats "$corpus" "$out/feats/texture.h5" --type texture
fi

if stage 2 "every feature under both classifiers"; then
  for hyp in "${figure1[@]}" "$table2"; do
    basename "$hyp" .tsv >&2
    leave_one_out "$(basename "$hyp" .tsv)" --test-seconds 30 -o "$hyp"
  done
fi

if stage 3 "test lengths"; then
  for system in "${curves[@]}"; do
    leave_one_out "$system" "${lengths[@]/#/--test-seconds=}" -o "$out/lengths/$system" \
      --ref "$out/lengths/$system/tested.tsv"
  done
fi

if stage 4 "sweep neighbours, window and Gaussians"; then
  for sweep in $sweeps; do
    case $sweep in
      neighbours-*) system=knn-bands length=160 ;;
      window-*) system=knn-bands length=30 ;;
      *) system=gmm-mfcc length=30 ;;
    esac
    leave_one_out $system "--${sweep/-/=}" --test-seconds $length -o "$out/sweeps/$sweep.tsv"
  done
fi

if stage 5 "metaclasses"; then
  for ((n = 0; n < ${#dict[@]}; n++)); do
    leave_one_out knn-bands --dict "${dict[n]}" --min-recordings 1 --test-seconds 30 \
      -o "$out/metaclasses/$((n + 1))/knn-bands.tsv"
  done
fi

# Texture is too dear to train once for each group, so all four systems get the same five folds.
if stage 6 "texture beside the paper's best"; then
  for hyp in "${folds[@]}"; do
    system=$(basename "$hyp" .tsv) archive=$out/feats/paper.h5
    [[ $system != texture ]] || archive=$out/feats/texture.h5
    kcat crossval "$archive" --system "$system" --scenes --folds 5 --min-recordings 5 \
      --train-seconds 160 --test-seconds 30 -o "$hyp"
  done
fi

if stage 7 "score"; then
  {
    printf '%s\nERR is the mean over classes; the recognition rate is 100%% less ERR.\n' "$note"
    printf '\nFeatures, leaving one out (figure 1)\n'
    kcat compare "$ref" "${figure1[@]}" --grid ERR --transpose
    printf '\nTest lengths in seconds (figure 2)\n'
    kcat compare "$ref" "${figure2[@]}"
    printf '\ngmm-mfcc (table 2)\n'
    kcat score "$ref" "$table2" --percent | grep -v '^confused' | cat -s
    printf '\nSweeps of knn-bands and gmm-mfcc (section 4)\n'
    kcat compare "$ref" "${swept[@]}"
    for ((n = 0; n < ${#dict[@]}; n++)); do
      printf '\nMetaclasses of %s, every recording tested (section 6.4)\n' "${dict[n]##*/}"
      kcat compare "$corpus" "$out/metaclasses/$((n + 1))/knn-bands.tsv" --dict "${dict[n]}"
    done
    printf '\nFive grouped folds, as texture is too dear to train for each group left out\n'
    kcat compare "$ref" "${folds[@]}"
    echo
    kcat sigtest "$ref" "${folds[@]}"
  } | tee "$out/results.txt"
fi

if stage 8 "draw the figures, and write the report"; then
  kcat plot bars "$ref" "${figure1[@]}" -o "$out/figure1.svg"
  kcat plot lengths "$ref" "${figure2[@]}" -o "$out/figure2.svg"
  kcat report "$ref" "${folds[@]}" --title "Scenes, in five grouped folds" -o "$out/report.html"
fi
