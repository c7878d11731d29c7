import pytest

from arbiter.rpc.bounds import BOUNDS
from tests.servers import METHODS

RPCS = [f"{method.containing_service.name}/{name}" for name, method in METHODS.items()]


@pytest.mark.parametrize("rpc", RPCS)
def test_every_rpc_in_the_contract_has_a_stated_bound(rpc):
    assert rpc in BOUNDS and BOUNDS[rpc].most, "add a line for it to arbiter/rpc/bounds.py"


async def test_every_stated_bound_is_that_of_an_rpc_that_is_served(server):
    assert {method.label: method.bound for method in server.api.dispatcher.methods} == BOUNDS
