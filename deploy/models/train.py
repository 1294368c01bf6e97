"""Train a spam model and a per-reader model into a folder for `mlserver start`."""

# scikit-learn and joblib ship no types.
# mypy: disable-error-code="import-untyped"

import argparse
import csv
import json
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

HERE = Path(__file__).parent
LIKED = "liked"
LABELS = {"0": 0, "1": 1, "false": 0, "true": 1}


class DataError(Exception):
    """A file cannot be trained on."""


@dataclass
class Row:
    place: str
    cells: dict[str, str]

    def text(self, column: str) -> str:
        if column not in self.cells:
            known = ", ".join(self.cells)
            raise DataError(f"{self.place}: no column {column!r}, only {known}")
        return self.cells[column]

    def label(self, column: str) -> int:
        cell = self.text(column)
        label = LABELS.get(cell.strip().lower())
        if label is None:
            raise DataError(f"{self.place}: {column} is {cell!r}, not 0 or 1")
        return label

    def number(self, column: str) -> float:
        cell = self.text(column)
        try:
            number = float(cell)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise DataError(f"{self.place}: {column} is {cell!r}, not a number")
        return number


def read_rows(path: Path) -> Iterator[Row]:
    # Spreadsheets start their files with a byte order mark.
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        try:
            for cells in reader:
                place = f"{path}:{reader.line_num}"
                if None in cells or None in cells.values():
                    raise DataError(f"{place}: the row and the header differ in length")
                yield Row(place, cells)
        except (csv.Error, UnicodeDecodeError) as error:
            raise DataError(f"{path}: {error}") from error


def read_examples(path: Path, label_column: str) -> tuple[list[Row], list[int]]:
    rows = list(read_rows(path))
    labels = [row.label(label_column) for row in rows]
    if set(labels) != {0, 1}:
        raise DataError(f"{path}: needs rows where {label_column} is 0, and is 1")
    return rows, labels


def train_spam(path: Path, text_column: str, label_column: str) -> Pipeline:
    rows, labels = read_examples(path, label_column)
    texts = [row.text(text_column) for row in rows]
    if not any(text.strip() for text in texts):
        raise DataError(f"{path}: {text_column} is empty in every row")
    model = make_pipeline(
        # Characters and not words, because Chinese has no spaces.
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True),
        LogisticRegression(C=30, max_iter=1000),
    )
    print(f"spam: {len(rows)} rows; input: {text_column}")
    return model.fit(texts, labels)


def train_affinity(path: Path) -> Pipeline:
    rows, labels = read_examples(path, LIKED)
    columns = [column for column in rows[0].cells if column != LIKED]
    if not columns:
        raise DataError(f"{path}: needs a column besides {LIKED}")
    inputs = [[row.number(column) for column in columns] for row in rows]
    model = make_pipeline(
        StandardScaler(),
        # Products of pairs let a trait please one reader and put off another.
        PolynomialFeatures(interaction_only=True, include_bias=False),
        LogisticRegression(max_iter=1000),
    )
    print(f"affinity: {len(rows)} rows; inputs, in order: {', '.join(columns)}")
    return model.fit(inputs, labels)


def write_json(path: Path, value: Mapping[str, object]) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def write_model(folder: Path, model: Pipeline) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    joblib.dump(model, folder / "model.joblib")
    settings = {
        "name": folder.name,
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": "model.joblib"},
    }
    write_json(folder / "model-settings.json", settings)


def write_server_settings(folder: Path, grpc_port: int, http_port: int) -> None:
    settings = {
        # MLServer has no authentication.
        "host": "127.0.0.1",
        "grpc_port": grpc_port,
        "http_port": http_port,
        # Otherwise it takes a third port.
        "metrics_endpoint": None,
        # With workers, MLServer 1.7.1 can hang before it is ready.
        "parallel_workers": 0,
        # Otherwise it logs every call.
        "debug": False,
    }
    write_json(folder / "settings.json", settings)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, help="where to write the models")
    add("--spam", type=Path, default=HERE / "spam.csv", help="labelled comments")
    add("--text-column", default="text", help="the spam file's column of text")
    add("--label-column", default="spam", help="the spam file's column of 0 or 1")
    add("--affinity", type=Path, default=HERE / "affinity.csv", help="readers' likes")
    add("--grpc-port", type=int, default=8081, help="the port that Upthread calls")
    add("--http-port", type=int, default=8082, help="the port of MLServer's REST API")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    try:
        spam = train_spam(options.spam, options.text_column, options.label_column)
        affinity = train_affinity(options.affinity)
        write_model(options.folder / "spam", spam)
        write_model(options.folder / "affinity", affinity)
        write_server_settings(options.folder, options.grpc_port, options.http_port)
    except (DataError, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"To serve them: mlserver start {options.folder}")


if __name__ == "__main__":
    main()
