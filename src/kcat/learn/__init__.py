"""Learning algorithms that know nothing of audio: mixtures, k-means, ridge and a network."""
