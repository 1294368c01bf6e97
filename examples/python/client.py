"""Posts three comments, walks their pages, and reports what the reader saw."""

import os
import uuid
from urllib.parse import urlsplit

import grpc
from upthread.v1.event_pb2 import CommentEvent, Event, ExposureEvent, VoteEvent
from upthread.v1.rerank_pb2 import ListCommentsRequest
from upthread.v1.rerank_pb2_grpc import RerankServiceStub
from upthread.v1.rescore_pb2 import PublishRequest
from upthread.v1.rescore_pb2_grpc import RescoreServiceStub

SERVER = urlsplit(os.environ.get("UPTHREAD_SERVER", "http://127.0.0.1:7700"))
KEY = os.environ.get("UPTHREAD_KEY")
METADATA = (("authorization", f"Bearer {KEY}"),) if KEY else ()
TIMEOUT_SECONDS = 10
TOPIC = "python-example"
READER = "dee"


def connect() -> grpc.Channel:
    if SERVER.scheme == "https":
        return grpc.secure_channel(SERVER.netloc, grpc.ssl_channel_credentials())
    return grpc.insecure_channel(SERVER.netloc)


def publish(rescore: RescoreServiceStub, *events: Event) -> int:
    for event in events:
        event.topic_id = TOPIC
        # With an id, the same request is safe to send again after an error.
        event.id = str(uuid.uuid4())
    answer = rescore.Publish(
        PublishRequest(events=events), metadata=METADATA, timeout=TIMEOUT_SECONDS
    )
    if answer.rejections:
        raise ValueError(answer.rejections[0].message)
    return answer.accepted


def comment(comment_id: str, author_id: str, text: str) -> Event:
    return Event(
        comment=CommentEvent(comment_id=comment_id, author_id=author_id, text=text)
    )


def main(channel: grpc.Channel) -> None:
    rescore, rerank = RescoreServiceStub(channel), RerankServiceStub(channel)
    accepted = publish(
        rescore,
        comment("c1", "ann", "Use a hotter oven."),
        comment("c2", "bo", "Rest the dough."),
        comment("c3", "cy", "Try rye flour."),
        Event(vote=VoteEvent(comment_id="c2", user_id="eli", value=1)),
        Event(vote=VoteEvent(comment_id="c3", user_id="eli", value=-1)),
    )
    print(f"published {accepted} events")

    request = ListCommentsRequest(
        topic_id=TOPIC, viewer_id=READER, page_size=2, include_text=True, fresh=True
    )
    while True:
        page = rerank.ListComments(request, metadata=METADATA, timeout=TIMEOUT_SECONDS)
        for listed in page.comments:
            print(f"{listed.comment_id} +{listed.likes} {listed.text}")

        # A real site names only the comments that came on screen.
        seen = [listed.comment_id for listed in page.comments]
        exposure = ExposureEvent(
            user_id=READER, comment_ids=seen, serving_id=page.serving_id
        )
        publish(rescore, Event(exposure=exposure))
        print("saw", *seen)

        if not page.next_page_token:
            break
        request.page_token = page.next_page_token


if __name__ == "__main__":
    with connect() as channel:
        main(channel)
