from healthkit.live.select import nothing_found


def test_a_cluster_with_no_type_to_check_has_no_objects():
    assert str(nothing_found([])) == "no objects in the cluster"
