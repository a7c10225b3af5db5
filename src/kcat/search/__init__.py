"""From scores to segments: graphs and the one Viterbi search."""
