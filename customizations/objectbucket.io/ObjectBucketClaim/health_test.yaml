tests:
  - input: {apiVersion: objectbucket.io/v1alpha1, kind: ObjectBucketClaim}
    healthStatus: {status: Progressing, reason: Unbound, message: "waiting for a bucket"}
  - input: {apiVersion: objectbucket.io/v1alpha1, kind: ObjectBucketClaim, status: {phase: Bound}}
    healthStatus: {status: Healthy, reason: Bound}
  - input: {apiVersion: objectbucket.io/v1alpha1, kind: ObjectBucketClaim, status: {phase: Failed}}
    healthStatus: {status: Degraded, reason: Failed, message: "it has no bucket: phase is Failed"}
