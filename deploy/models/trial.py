"""Count the spam in each video's top 20, with a model trained on the other videos.

The file is the YouTube Spam Collection as one CSV, with the columns VIDEO, COMMENT_ID,
AUTHOR, DATE, CONTENT and CLASS. Run this with the Python that has MLServer.
"""

import argparse
import csv
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from train import DataError, read_rows

HERE = Path(__file__).parent
TOP = 20
STRATEGIES = {"newest": "newest", "best": "best", "filtered": "best × (1 - model.spam)"}
PATIENCE_SECONDS = 120
# Both servers are on loopback, so a proxy named in the environment must not be used.
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class TrialError(Exception):
    """The trial cannot go on."""


@dataclass
class Comment:
    id: str
    author: str
    date: str
    text: str
    spam: int


def read_videos(path: Path) -> dict[str, list[Comment]]:
    found: dict[str, dict[str, Comment]] = {}
    for row in read_rows(path):
        cells = map(row.text, ["COMMENT_ID", "AUTHOR", "DATE", "CONTENT"])
        comment_id, author, date, text = cells
        comment = Comment(comment_id, author, date, text, row.label("CLASS"))
        found.setdefault(row.text("VIDEO"), {}).setdefault(comment_id, comment)
    if len(found) < 2:
        raise DataError(f"{path}: needs at least two videos")
    videos = {video: list(comments.values()) for video, comments in found.items()}
    for comments in videos.values():
        fill_dates(comments)
    return videos


def fill_dates(comments: list[Comment]) -> None:
    """Give an undated comment its neighbour's date, as the rows are in order of time.

    Only spam is undated, so dating it on receipt would rank by the label.
    """
    date = next((comment.date for comment in comments if comment.date), "")
    for comment in comments:
        date = comment.date = comment.date or date


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        address = ("127.0.0.1", 0)
        held = [
            stack.enter_context(socket.create_server(address)) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in held]


def train(folder: Path, comments: list[Comment], grpc: int, http: int) -> None:
    examples = folder.with_suffix(".csv")
    with examples.open("w", encoding="utf-8", newline="") as file:
        rows = [(comment.text, comment.spam) for comment in comments]
        csv.writer(file).writerows([("text", "spam"), *rows])
    command = [sys.executable, str(HERE / "train.py"), str(folder)]
    command += [f"--spam={examples}", f"--grpc-port={grpc}", f"--http-port={http}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def write_policy(folder: Path, formulas: Path, grpc: int) -> None:
    shutil.copytree(formulas, folder)
    models = (HERE / "models.toml").read_text(encoding="utf-8")
    models = models.replace(":8081", f":{grpc}")
    (folder / "models.toml").write_text(models, encoding="utf-8")
    best = (folder / "strategies/best.toml").read_text(encoding="utf-8")
    filtered, count = re.subn(
        r'(?m)^score = "(.+)"$', r'score = "(\1) * (1 - model.spam)"', best
    )
    if count != 1:
        raise TrialError(f'{formulas}: best.toml needs one line `score = "…"`')
    (folder / "strategies/filtered.toml").write_text(filtered, encoding="utf-8")


def wait_until(what: str, is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise TrialError(f"waited {PATIENCE_SECONDS} s for {what}")
        time.sleep(0.2)


@contextmanager
def serving(command: list[str], ready_url: str, folder: Path) -> Iterator[None]:
    name = Path(command[0]).name
    log = folder / f"{name}.log"
    # A variable such as UPTHREAD_DATABASE_URL would send the trial to a real database.
    settings = ("UPTHREAD_", "MLSERVER_")
    env = {k: v for k, v in os.environ.items() if not k.startswith(settings)}
    with log.open("wb") as out:
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=out, stderr=out)

    def is_ready() -> bool:
        if process.poll() is not None:
            raise TrialError(f"{name} stopped:\n{log.read_text(errors='replace')}")
        with suppress(OSError), HTTP.open(ready_url, timeout=5):
            return True
        return False

    try:
        wait_until(f"{name} to start", is_ready)
        yield
    finally:
        process.kill()
        process.wait()


def call(server: str, method: str, body: object) -> Any:
    request = urllib.request.Request(
        f"{server}/upthread.v1.{method}",
        json.dumps(body).encode(),
        {"content-type": "application/json"},
    )
    with HTTP.open(request, timeout=PATIENCE_SECONDS) as answer:
        return json.load(answer)


def publish(server: str, video: str, comments: list[Comment]) -> None:
    events = [
        {
            "topicId": video,
            "time": f"{one.date}Z" if one.date else None,
            "comment": {"commentId": one.id, "authorId": one.author, "text": one.text},
        }
        for one in comments
    ]
    answer = call(server, "RescoreService/Publish", {"events": events})
    if "rejections" in answer:
        raise TrialError(f"{video}: a comment was rejected: {answer['rejections'][0]}")


def pages(server: str, video: str, strategy: str) -> Iterator[Any]:
    request = {"topicId": video, "strategy": strategy, "pageSize": TOP, "fresh": True}
    while True:
        page = call(server, "RerankService/ListComments", request)
        yield page
        if "nextPageToken" not in page:
            return
        request["pageToken"] = page["nextPageToken"]


def has_all_outputs(server: str, video: str) -> bool:
    # A page speaks only for its own candidates, so it takes the whole walk.
    return not any("degraded" in page for page in pages(server, video, "filtered"))


def hold_out(
    video: str, videos: dict[str, list[Comment]], upthread: str, formulas: Path
) -> list[int]:
    """Return the spam in the video's top 20 under each strategy."""
    others = [one for name in videos if name != video for one in videos[name]]
    grpc, http, port = free_ports(3)
    server = f"http://127.0.0.1:{port}"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_policy(folder / "policy", formulas, grpc)
        train(folder / "trained", others, grpc, http)

        mlserver = [str(Path(sys.executable).with_name("mlserver")), "start", "trained"]
        model_ready = f"http://127.0.0.1:{http}/v2/models/spam/ready"
        stack.enter_context(serving(mlserver, model_ready, folder))
        serve = [upthread, "serve", "--formulas=policy", f"--listen=127.0.0.1:{port}"]
        stack.enter_context(serving(serve, f"{server}/readyz", folder))

        publish(server, video, videos[video])
        wait_until("the model's outputs", lambda: has_all_outputs(server, video))
        spam = {comment.id: comment.spam for comment in videos[video]}
        tops = [next(pages(server, video, name))["comments"] for name in STRATEGIES]
        return [sum(spam[comment["commentId"]] for comment in top) for top in tops]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("csv", type=Path, help="the labelled comments")
    add("--upthread", default="upthread", help="the binary")
    add("--formulas", type=Path, default=HERE / "../../formulas", help="the policy")
    return parser.parse_args()


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    options = parse_options()
    try:
        found = shutil.which(options.upthread)
        if found is None:
            raise TrialError(f"no {options.upthread}; give its path with --upthread")
        videos = read_videos(options.csv)
        print(f"Spam in the top {TOP}. The data has no votes or impressions.\n")
        print_row("Held-out video", "Comments", "Spam", *STRATEGIES.values())
        print("|---" * (3 + len(STRATEGIES)) + "|")
        for video, comments in videos.items():
            counts = hold_out(video, videos, os.path.abspath(found), options.formulas)
            print_row(video, len(comments), sum(one.spam for one in comments), *counts)
    except (DataError, TrialError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
