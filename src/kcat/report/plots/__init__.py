"""Figures. Each module draws one kind on a blank figure, which `canvas.drawing` then saves."""
