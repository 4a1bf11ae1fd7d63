"""The writers behind `export vectors` and `export clusters`. Each returns the number of rows written."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import IO, Any

import numpy as np

from analysis.arrays import NOISE, Indices, Points, chunks
from analysis.clustering.structure_embedding import StructureEmbedding
from analysis.clustering.tag_ratios import chosen_tags, tag_ratios
from analysis.errors import UsageError
from crawler.storage.workspace import Workspace
from pagekin._clustering.arff import Attribute, arff_lines, arff_row
from pagekin._clustering.options import STRUCTURE
from pagekin._clustering.results import Cluster
from pagekin._clustering.stored import UNCLUSTERED, required_clustering
from pagekin._output_files import write_csv

FORMATS = ("jsonl", "csv", "arff", "npy")


def write_vectors(workspace: Workspace, file: IO[bytes], format: str, features: str | None = None) -> int:
    """A row for each page, in input order. Tag ratios (the default) are not scaled: Weka scales them itself."""
    _check(format, "vectors")
    vectors = _Vectors(workspace, features or "tags")
    if format == "npy":
        shape = (len(workspace.rows()), len(vectors.columns))
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
        for points in vectors.in_chunks():
            file.write(points.astype("<f8").tobytes())
    elif format == "arff":
        _write_arff(file, vectors, "class", [page.label for page in workspace.pages()])
    elif format == "csv":
        # `label` is an HTML tag, so the column of classes has Weka's name.
        rows = ([page.url, *values, page.label] for page, values in vectors.pages())
        write_csv(["url", *vectors.columns, "class"], rows, file)
    else:
        for page, values in vectors.pages():
            _write_json(
                file,
                {
                    "url": page.url,
                    "label": page.label,
                    "vector": dict(zip(vectors.columns, values, strict=True)),
                },
            )
    return len(workspace.rows())


def write_clusters(workspace: Workspace, file: IO[bytes], format: str) -> int:
    """In CSV and JSON Lines, a row for each cluster. In ARFF and npy, a row for each page."""
    _check(format, "clusters")
    stored = required_clustering(workspace)
    labels = stored.labels[workspace.rows()]
    if format == "npy":
        buffer = io.BytesIO()  # numpy cannot save to a pipe
        np.save(buffer, labels)
        file.write(buffer.getvalue())
    elif format == "arff":
        names = {UNCLUSTERED: None, NOISE: "noise"}
        values = [names.get(label, f"cluster{label}") for label in labels.tolist()]
        _write_arff(file, _Vectors(workspace, stored.result.features), "cluster", values)
    elif format == "csv":
        write_csv(list(_flat(Cluster(0, "", 0))), map(_cells, stored.clusters), file)
    else:
        for cluster in stored.clusters:
            _write_json(file, _flat(cluster))
    return len(labels) if format in ("npy", "arff") else len(stored.clusters)


class _Vectors:
    def __init__(self, workspace: Workspace, features: str) -> None:
        workspace.require_pages()
        self._workspace = workspace
        self._embed = None
        if features.strip().lower() == STRUCTURE:
            self._embed = StructureEmbedding(workspace.structure(), workspace.rows())
            self.columns = tuple(f"structure{number}" for number in range(1, self._embed.dimensions + 1))
        else:
            self.columns = chosen_tags(features)

    def in_chunks(self) -> Iterator[Points]:
        rows = self._workspace.rows()
        return (self._at(rows[part]) for part in chunks(len(rows)))

    def pages(self) -> Iterator[tuple[Any, list[float]]]:
        values = (row for points in self.in_chunks() for row in points.tolist())
        return zip(self._workspace.pages(), values, strict=True)

    def _at(self, rows: Indices) -> Points:
        if self._embed:
            return self._embed(self._workspace.structure(), rows)
        return tag_ratios(self._workspace.tag_counts(), rows, self.columns)


def _check(format: str, what: str) -> None:
    if format not in FORMATS:
        raise UsageError(
            f"{what.capitalize()} cannot be written as {format}: choose from {', '.join(FORMATS)}."
        )


def _flat(cluster: Cluster) -> dict[str, Any]:
    record = {"cluster": cluster.id}
    for name, value in asdict(cluster).items():
        if name in ("pattern", "selector"):
            record[name] = value and value["text"]
            record |= {
                f"{name}_{figure}": value and round(value[figure], 4) for figure in ("precision", "coverage")
            }
        elif name != "id":
            record[name] = value
    return record


def _write_arff(file: IO[bytes], vectors: _Vectors, last: str, values: Sequence[str | None]) -> None:
    attributes = [Attribute(name, "numeric") for name in vectors.columns]
    if declared := tuple(sorted(set(filter(None, values)))):
        attributes.append(Attribute(last, "nominal", declared))
    file.write("".join(arff_lines("pagekin", attributes)).encode())
    for (page, numbers), value in zip(vectors.pages(), values, strict=True):
        # The URL is a comment, because Weka's clusterers refuse a file with a string attribute.
        row = arff_row([*numbers, value or None] if declared else numbers)
        file.write(f"% {' '.join(page.url.split())}\n{row}".encode())


def _cells(cluster: Cluster) -> list[object]:
    return [" ".join(value) if isinstance(value, tuple) else value for value in _flat(cluster).values()]


def _write_json(file: IO[bytes], record: dict[str, Any]) -> None:
    file.write(json.dumps(record).encode() + b"\n")
