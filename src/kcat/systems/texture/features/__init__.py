"""The features of the `texture` system, all made from one log-mel spectrogram and free of gain."""
