import pytest
import toy


@pytest.fixture(scope="session")
def experiment(tmp_path_factory, toy_stream):
    """The arguments of a report in which two beeps are taken for a hum, and one name is markup."""
    folder, hum = tmp_path_factory.mktemp("experiment"), "</script><img src=x onerror=x()>"
    names = {"beep": "beep", "hiss": "hiss", "hum": hum}
    truth = [(f"{label}{n}.wav", names[label]) for label in toy.CLASSES for n in range(4)]
    for seed, (name, _) in enumerate(truth):
        toy.write(folder / name, toy.clip(name[:-5], seed, 0.5))

    def hypothesis(system, mistakes):
        rows = [(name, *mistakes.get(name, (label, 0.5))) for name, label in truth]
        return toy.write_table(folder / f"{system}.tsv", "filename label confidence", rows)

    good = hypothesis("good", {"beep1.wav": (hum, 0.6), "beep2.wav": (hum, 0.9)})
    poor = hypothesis("<i>poor", {name: ("hiss", 0.4) for name, _ in truth})
    audio, events = toy_stream
    header, rows = "filename onset offset event_label", [(audio, *event) for event in events]
    return [
        reference := toy.write_table(folder / "ref.tsv", "filename label", truth),
        *(poor, good, "--suspects", good, "--train", reference),
        *("--event-ref", toy.write_table(folder / "events.tsv", header, rows)),
        *("--event-hyp", toy.write_table(folder / "heard.tsv", header, rows[:2])),
        *("--note", "<b>SYNTHETIC</b> $data"),
    ]
