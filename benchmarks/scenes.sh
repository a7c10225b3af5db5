#!/usr/bin/env bash
# Leave-one-out at the size of Peltonen's corpus, on SYNTHETIC scenes: from the audio, on one core.
# Fails if a system takes over 300 CPU seconds or 2,000 MB. Needs GNU time, and 4 GB in $TMPDIR.
#
# Usage: benchmarks/scenes.sh [SECONDS OF EACH RECORDING]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd) && "$root/bin/setup" && PATH=$root/.venv/bin:$PATH
work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT

kcat synth scenes "$work/scenes" --classes 26 --recordings 226 --seconds "${1:-160}" --rate 48000

status=0
printf '| system | CPU seconds | wall seconds | peak MB |\n|---|--:|--:|--:|\n'
for system in knn-bands knn-combined gmm-mfcc; do
  command time -o "$work/cost" -f '%U %S %e %M' \
    kcat crossval "$work/scenes" --system $system --leave-one-out --jobs 1 -o "$work/hyp.tsv"
  awk -v name=$system '{
    cpu = $1 + $2; megabytes = $4 * 1024 / 1e6
    printf "| `%s` | %.0f | %.0f | %.0f |\n", name, cpu, $3, megabytes
    exit cpu > 300 || megabytes > 2000
  }' "$work/cost" || status=1
done
exit $status
