"""What a sync reads of a namespace that it shares with others."""

from tests.manifests import config_map, secret


def test_no_command_lists_the_bodies_of_other_peoples_secrets_or_config_maps(app, kube, proxy):
    kube.create([secret("theirs"), config_map("theirs")], app.namespace)
    ours = [make(f"ours-{number}") for make in (secret, config_map) for number in range(20)]
    app.sync(ours, kubeconfig=proxy.kubeconfig).succeeded()
    app.sync(ours[1:], "--prune", "--dry-run", kubeconfig=proxy.kubeconfig).succeeded()
    app.sync(ours[1:], "--prune", kubeconfig=proxy.kubeconfig).succeeded()
    app.run("delete", kubeconfig=proxy.kubeconfig).succeeded()

    lists = [
        each for each in proxy.requests if each.method == "GET" and each.path.endswith(("/secrets", "/configmaps"))
    ]
    assert lists
    for request in lists:
        accept = {name.lower(): value for name, value in request.headers.items()}["accept"]
        assert (
            "as=PartialObjectMetadata" in accept
            or request.query.get("labelSelector", "").startswith("healthkit/app=shop")
            or request.query.get("fieldSelector", "").startswith("metadata.name=")
        ), request
