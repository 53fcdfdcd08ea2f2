"""A real control plane on loopback, with a simulated node in the kubelet's place.

No container runs. The tag of its image says how each container (init containers too) behaves:

    any other tag    becomes Ready under restartPolicy Always; otherwise exits 0
    :exit-N          exits with code N, and is restarted if the restartPolicy says so
    :sleep-SECONDS   becomes Ready, or exits 0, after that long (0.5 is allowed)
    :hold            runs, neither Ready nor finished, until `kube.release(namespace, name, exit_code=0)`
    :crash           exits 1: CrashLoopBackOff, unless the restartPolicy is Never
    :oom             the same, but OOMKilled with code 137
    :unready         runs and fails its readiness probe
    :missing         ErrImagePull, then ImagePullBackOff
    Not A Reference  InvalidImageName

A missing Secret, ConfigMap or key gives CreateContainerConfigError from `env`, and ContainerCreating with FailedMount
Events from a volume; the pod starts once it appears. Claims of a StorageClass whose provisioner is
`example.com/simulated` get a volume. See docs/test-cluster.md for the fixtures, and proxy.py for the faults.
"""
