from kcat.cli.command import command
from kcat.cli.options import Output, ResultFormat, Source


@command(reads=["source"], writes={"output": "labels"})
def convert(source: Source, format: ResultFormat = None, output: Output = None) -> None:
    """Write labels or results in another format.

    Audacity, Raven and Praat keep one recording in a file, so for several, -o names a folder.

    Example: kcat convert events.tsv --format audacity -o tracks
    """
    from kcat.io.results import write_corpus
    from kcat.io.source import read_source

    write_corpus(output, read_source(source), format=format)
