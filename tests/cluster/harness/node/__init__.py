"""The simulated node: it plays the kubelet and a volume provisioner."""
