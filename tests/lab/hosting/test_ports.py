from stoplab.hosting.ports import free_ports, is_free


def test_free_ports_differ_and_are_none_that_an_outgoing_connection_could_take():
    ports = free_ports(20)
    assert len(set(ports)) == 20
    assert all(is_free(port) and 1024 < port < 32768 for port in ports)
