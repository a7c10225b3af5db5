# shellcheck shell=bash
# What the recipes share. Each sets the defaults of its own options, then sources this.

stage=0 stop_stage=99 jobs='' slurm=''
options+=" stage stop_stage jobs slurm "

usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }
refuse() { echo "error: $1; see --help" >&2 && exit 2; }

while (($#)); do
  name=${1#--} && name=${name//-/_}
  if [[ $1 == -h || $1 == --help ]]; then
    usage && exit
  elif [[ $1 != --* || " $options" != *" $name "* ]]; then
    refuse "unknown option '$1'"
  elif [[ $(declare -p "$name") == "declare -a"* ]]; then # an option that may be repeated
    [[ ${2-} ]] || refuse "$1 needs a value"
    eval "$name+=(\"\$2\")" && shift 2
  elif [[ ${!name} == false || ${!name} == true ]]; then
    declare "$name=true" && shift
  else
    [[ ${2-} ]] || refuse "$1 needs a value"
    declare "$name=$2" && shift 2
  fi
done
[[ $stage$stop_stage =~ ^[0-9]+$ ]] || refuse "a stage is a number"

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/bin/setup"
PATH=$root/.venv/bin:$PATH

# kcat keeps an output only if the same data and options made it, so a rerun resumes safely.
export KCAT_REUSE=1
[[ -z $jobs ]] || export KCAT_JOBS=$jobs
[[ -z $slurm ]] || export KCAT_SLURM=$slurm

# Whether to run a stage, which is then announced.
stage() { ((stage <= $1 && $1 <= stop_stage)) && echo "== Stage $1: $2" >&2; }
