"""The least that a unary call can cost: grpc.aio on uvloop, sending the request's bytes back unparsed."""

import json

import grpc
import uvloop


async def echo(request: bytes, _: object) -> bytes:
    return request


async def serve() -> None:
    server = grpc.aio.server()
    handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
        "SubmitAction": grpc.unary_unary_rpc_method_handler(echo)
    }
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("arbiter.v1.MatchService", handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(json.dumps({"event": "listening", "grpc": f"127.0.0.1:{port}"}), flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(serve())
