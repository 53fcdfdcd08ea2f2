"""Reads the labelled objects of a corpus, and the table of intended differences."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from healthkit import InputError, Status
from healthkit.manifests.text import read_text
from healthkit.manifests.yaml import load_documents
from healthkit.model.identity import group_kind
from healthkit.model.resource import Resource


@dataclass(frozen=True)
class Sample:
    name: str
    resource: Resource
    labels: tuple[Status, ...]  # any of them is right
    outcome: str = ""  # what the gate does at first sight, if the corpus says

    @property
    def kind(self) -> str:
        return group_kind(self.resource)


def read_samples(folder: Path, prefixes: tuple[str, ...] = ()) -> list[Sample]:
    """The rows of `expected.tsv` whose path or `group/Kind` starts with one of the prefixes; all, without any."""
    index = folder / "expected.tsv"
    rows = csv.DictReader(read_text(index).splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    samples = []
    for row in rows:
        try:
            name, labels = row["file"], tuple(map(Status, row["status"].split("|")))
        except (KeyError, ValueError):
            raise InputError("expected a file and a status", str(index), rows.line_num) from None
        sample = Sample(name, first_object(folder / name), labels, row.get("gate", ""))
        if not prefixes or name.startswith(prefixes) or sample.kind.startswith(prefixes):
            samples.append(sample)
    if not samples and not prefixes:
        raise InputError("it lists no objects", str(index))
    return samples


def first_object(path: Path) -> Resource:
    documents = load_documents(read_text(path), str(path))
    if not documents or not isinstance(documents[0], dict):
        raise InputError("it holds no object", str(path))
    return documents[0]


def kinds_healthy_on_purpose(table: Path) -> set[str]:
    """The kinds of the rows whose "healthkit says" column includes Healthy."""
    rows = [line.split("|")[1:] for line in read_text(table).splitlines() if line.startswith("|")]
    return {kind for row in rows if len(row) > 3 and "Healthy" in row[2] for kind in re.findall("`([^`]+)`", row[0])}
