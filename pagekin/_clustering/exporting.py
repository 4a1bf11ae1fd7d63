"""The writers behind `export vectors` and `export clusters`. Each returns the number of rows written."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import IO, Any

import numpy as np

from analysis.arrays import NOISE, Indices, Points, chunks
from analysis.clustering.structure_embedding import StructureEmbedding
from analysis.clustering.tag_ratios import chosen_tags, tag_ratios
from crawler.storage.workspace import Workspace
from pagekin._clustering.arff import Attribute, arff_lines, arff_row
from pagekin._clustering.options import STRUCTURE
from pagekin._clustering.results import Cluster
from pagekin._clustering.stored import UNCLUSTERED, required_clustering
from pagekin._exchange.tables import Columns, Row, write_rows

CLUSTER_COLUMNS: Columns = {
    "cluster": int,
    "name": str,
    "size": int,
    "host": str,
    "pattern": str,
    "pattern_precision": float,
    "pattern_coverage": float,
    "examples": list,
    "markup": list,
    "selector": str,
    "selector_precision": float,
    "selector_coverage": float,
}


def write_vectors(
    workspace: Workspace, rows: Indices, file: IO[bytes], format: str, features: str | None
) -> int:
    """A row for each page, in input order. Tag ratios (the default) are not scaled: Weka scales them itself."""
    vectors = _Vectors(workspace, rows, features or "tags")
    names = vectors.columns
    if format == "npy":
        header = {"descr": "<f8", "fortran_order": False, "shape": (len(rows), len(names))}
        np.lib.format.write_array_header_1_0(file, header)
        for points in vectors.in_chunks():
            file.write(points.astype("<f8").tobytes())
    elif format == "arff":
        _write_arff(file, vectors, "class", [page.label for page in workspace.pages(rows)])
    else:
        named = ((page, dict(zip(names, values, strict=True))) for page, values in vectors.pages())
        # `label` is an HTML tag, so the column of classes has Weka's name.
        records = (
            {"url": page.url, "label": page.label, "vector": vector}
            if format == "jsonl"
            else {"url": page.url, **vector, "class": page.label}
            for page, vector in named
        )
        write_rows(records, file, format, {"url": str, **dict.fromkeys(names, float), "class": str})
    return len(rows)


def write_labels(workspace: Workspace, rows: Indices, file: IO[bytes], format: str) -> int:
    """Each page's cluster, as npy or, beside its vector, as ARFF."""
    stored = required_clustering(workspace)
    labels = stored.labels[rows]
    if format == "npy":
        buffer = io.BytesIO()  # numpy cannot save to a pipe
        np.save(buffer, labels)
        file.write(buffer.getvalue())
    else:
        names = {UNCLUSTERED: None, NOISE: "noise"}
        values = [names.get(label, f"cluster{label}") for label in labels.tolist()]
        _write_arff(file, _Vectors(workspace, rows, stored.result.features), "cluster", values)
    return len(labels)


def cluster_rows(workspace: Workspace, *, flat: bool) -> Iterator[Row]:
    """If `flat`, a list is its items with spaces between them."""
    for cluster in required_clustering(workspace).clusters:
        fields = _flat(cluster).items()
        yield {
            name: " ".join(value) if flat and isinstance(value, tuple) else value for name, value in fields
        }


class _Vectors:
    def __init__(self, workspace: Workspace, rows: Indices, features: str) -> None:
        workspace.require_pages()
        self._workspace = workspace
        self._rows = rows
        self._embed = None
        if features.strip().lower() == STRUCTURE:
            self._embed = StructureEmbedding(workspace.structure(), workspace.rows())
            self.columns = tuple(f"structure{number}" for number in range(1, self._embed.dimensions + 1))
        else:
            self.columns = chosen_tags(features)

    def in_chunks(self) -> Iterator[Points]:
        return (self._at(self._rows[part]) for part in chunks(len(self._rows)))

    def pages(self) -> Iterator[tuple[Any, list[float]]]:
        values = (row for points in self.in_chunks() for row in points.tolist())
        return zip(self._workspace.pages(self._rows), values, strict=True)

    def _at(self, rows: Indices) -> Points:
        if self._embed:
            return self._embed(self._workspace.structure(), rows)
        return tag_ratios(self._workspace.tag_counts(), rows, self.columns)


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
