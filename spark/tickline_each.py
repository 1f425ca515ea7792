"""Runs `tickline sql --each` on a Spark cluster and writes Parquet. See docs/spark.md."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Iterator, Tuple, Union
from urllib.parse import unquote

from pyspark import RDD, SparkFiles, StorageLevel
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql.functions import input_file_name
from pyspark.sql.types import DataType, DoubleType, LongType, StringType, StructField, StructType

Value = Union[None, int, float, str]
Record = Tuple[str, str, Tuple[Value, ...]]  # its kind, the trace's URI, and values

ARCHIVE = "tickline.tar.gz"
MAX_TRACE_BYTES = 2**30  # Spark hands over a file as one array
UNREAD = "Spark did not read it: it is empty, gone, unreadable or larger than 1 GiB"
PASSED_ON = ("thread", "process", "from", "to", "frame-zone", "memory")


def pack(program: Path, archive: Path) -> None:
    """The program with its libraries and their loader, so that an executor needs none of its own."""
    # Some are loaded on first use, and the loader lists those only if it is told of them.
    named = re.findall(rb"(?<=\0)lib[\w+-]+\.so\.\d+(?=\0)", program.read_bytes())
    listing = subprocess.run([program], text=True, capture_output=True, check=True, env={
        **os.environ, "LD_TRACE_LOADED_OBJECTS": "1", "LD_PRELOAD": b" ".join(named).decode()})
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
        tar.add(program, "tickline")
        for name, path in re.findall(r"^\t(?:(\S+) => )?(/.*) \(0x", listing.stdout, re.MULTILINE):
            tar.add(path, name or "loader")


def columns_of(program: Path, arguments: list[str]) -> list[str]:
    """Refuses a bad query here, before the cluster is asked for anything."""
    done = subprocess.run([program, "sql", "--each", "--format=tsv", "--list=-", *arguments],
                          input="", encoding="utf-8", capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.rstrip())
    names = done.stdout.rstrip("\n").split("\t")
    if len({name.lower() for name in names}) < len(names):
        sys.exit(f"Parquet needs distinct column names, not {', '.join(names)}: use AS")
    return names[1:]


def ask(file: Row, arguments: list[str]) -> Iterator[Record]:
    """On an executor. A trace ends with a record of kind `done` or `failed`."""
    home = Path(SparkFiles.get(ARCHIVE))
    with tempfile.TemporaryFile() as rows:
        done = subprocess.run([home / "loader", "--library-path", home, home / "tickline",
                               "sql", "--each", "--format=json", *arguments, "-"],
                              input=file.content, stdout=rows, stderr=subprocess.PIPE)
        if done.returncode > 1:  # no fault of the trace's, so Spark should try elsewhere
            raise RuntimeError(f"tickline does not run here: {done.stderr!r}")
        causes = []
        for line in done.stderr.decode(errors="replace").split("\n")[:-1]:
            text = re.sub(r"^tickline: (warning: )?(standard input: ?)?", "", line)
            if line.startswith("tickline: warning: "):
                yield "warning", file.uri, (text,)
            else:
                causes.append(text)
        if done.returncode:
            yield "failed", file.uri, ("; ".join(causes) or f"ended by signal {-done.returncode}",)
            return
        rows.seek(0)
        for row in rows:
            if row.startswith(b"{"):  # each has a line of its own
                yield "row", file.uri, tuple(json.loads(row.rstrip(b",\n")).values())[1:]
    yield "done", file.uri, ()


def kind_of(value: Value) -> str:
    return "wide" if isinstance(value, int) and float(value) != value else type(value).__name__


def type_for(kinds: set[str]) -> DataType:
    """SQLite types each value, and Parquet a whole column: this is the type that rounds nothing."""
    if "str" in kinds or {"float", "wide"} <= kinds:
        return StringType()
    return DoubleType() if "float" in kinds else LongType() if kinds & {"int", "wide"} else StringType()


def name_of(uri: str) -> str:
    return unquote(re.sub(r"^file:/+", "/", uri))


def table_of(spark: SparkSession, rows: RDD[Record], names: list[str]) -> DataFrame:
    def kinds(records: Iterator[Record]) -> set[tuple[int, str]]:
        return {(column, kind_of(value)) for *_, values in records for column, value in enumerate(values)}

    seen = set(rows.mapPartitions(kinds).collect())
    types = [type_for({kind for at, kind in seen if at == column}) for column in range(len(names))]
    casts = [{LongType(): int, DoubleType(): float, StringType(): str}[type_] for type_ in types]

    def cast(record: Record) -> tuple[Value, ...]:
        _, uri, values = record
        return (name_of(uri), *(None if value is None else to(value) for to, value in zip(casts, values)))

    fields = map(StructField, ["trace", *names], [StringType(), *types])
    return spark.createDataFrame(rows.map(cast), StructType(list(fields)))


def run(spark: SparkSession, traces: list[str], arguments: list[str], names: list[str], output: str) -> int:
    """Returns how many traces failed."""
    files = spark.read.load(traces, "binaryFile", recursiveFileLookup=True, ignoreCorruptFiles=True,
                            ignoreMissingFiles=True)
    contents = files.where(files.length <= MAX_TRACE_BYTES).select(input_file_name().alias("uri"), "content")
    records = contents.rdd.flatMap(lambda file: ask(file, arguments)).persist(StorageLevel.DISK_ONLY)

    def only(*kinds: str) -> RDD[Record]:
        return records.filter(lambda record: record[0] in kinds)

    def write_messages(name: str, messages: RDD[Record]) -> None:
        pairs = messages.map(lambda record: (name_of(record[1]), record[2][0]))
        spark.createDataFrame(pairs, "trace string, message string").write.parquet(f"{output}/{name}")

    write_messages("warnings", only("warning"))  # first, so that an output in the way costs no work
    ends = only("done", "failed").collect()
    unread = set(files.inputFiles()) - {uri for _, uri, _ in ends}
    failed = [end for end in ends if end[0] == "failed"] + [("failed", uri, (UNREAD,)) for uri in unread]
    write_messages("failed", spark.sparkContext.parallelize(sorted(failed), 1))
    table_of(spark, only("row"), names).write.parquet(f"{output}/rows")
    return len(failed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query")
    parser.add_argument("traces", nargs="+", help="files, folders or patterns, as Spark names them")
    parser.add_argument("-o", "--output", required=True, help="the folder for rows/, failed/ and warnings/")
    parser.add_argument("--tickline", default="tickline", help="the program to ship (default: from PATH)")
    for option in PASSED_ON:
        parser.add_argument(f"--{option}", dest=option, help="as for tickline sql")
    args = parser.parse_args()
    program = Path(shutil.which(args.tickline) or parser.error(f"there is no {args.tickline}")).resolve()
    arguments = [f"--{option}={vars(args)[option]}" for option in PASSED_ON if vars(args)[option]]
    arguments += ["--", args.query]
    names = columns_of(program, arguments)

    with tempfile.TemporaryDirectory() as folder, SparkSession.builder.getOrCreate() as spark:
        pack(program, Path(folder, ARCHIVE))
        spark.sparkContext.addArchive(str(Path(folder, ARCHIVE)))
        failures = run(spark, args.traces, arguments, names, args.output)
    if failures:
        sys.exit(f"traces that failed: {failures}; see {args.output}/failed")


if __name__ == "__main__":
    main()
