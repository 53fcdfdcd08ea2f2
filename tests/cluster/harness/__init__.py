"""A real control plane on loopback, with a simulated node in the kubelet's place.

No container runs: the tag of its image says how each one behaves. docs/test-cluster.md lists the tags and the
fixtures, and proxy.py the faults.
"""
