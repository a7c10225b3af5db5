"""The review: a local page on which a person judges detections, and the table that results.

`order` and `decisions` need neither the server nor the audio.
"""
