"""ColorClashService."""

from arbiter.rpc.caller import Caller
from arbiter.v1 import color_clash_service_pb2 as pb
from arbiter.wire.color_clash.codec import describe_cards


class ColorClashService:
    descriptor = pb.DESCRIPTOR.services_by_name["ColorClashService"]

    def __init__(self) -> None:
        self._cards = describe_cards()

    async def describe_cards(
        self, request: pb.DescribeCardsRequest, caller: Caller
    ) -> pb.DescribeCardsResponse:
        return self._cards
