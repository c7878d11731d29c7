import pytest

from arbiter.wire.addresses import is_local

LOCAL = "127.0.0.1:1 127.8.9.10:1 localhost:1 LocalHost:1 localhost [::1]:1 dns:///localhost:1"
LOCAL += " ipv4:127.0.0.1:1 ipv6:[::1]:1 unix:/run/arbiter unix-abstract:arbiter"
ELSEWHERE = "192.0.2.1:1 0.0.0.0:1 [::]:1 [2001:db8::1]:1 arbiter.example:1 localhost.example:1"
ELSEWHERE += " 127.0.0.1.example:1 127.0.0.1.5:1 127.0.0.999:1 localhost@arbiter.example:1"
ELSEWHERE += " dns://192.0.2.1/localhost:1 ipv4:127.0.0.1:1,192.0.2.1:1"
ELSEWHERE += " ipv6:[::1]:1,[2001:db8::1]:1 xds:///localhost:1 :1"


@pytest.mark.parametrize("target", LOCAL.split())
def test_a_target_that_stays_on_this_machine_is_local(target):
    assert is_local(target)


@pytest.mark.parametrize("target", ["", *ELSEWHERE.split()])
def test_a_target_that_may_lead_elsewhere_is_not(target):
    assert not is_local(target)
