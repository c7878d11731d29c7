from arbiter.rpc.bounds import BOUNDS


async def test_every_stated_bound_is_that_of_an_rpc_that_is_served(server):
    assert {method.label: method.bound for method in server.api.dispatcher.methods} == BOUNDS
