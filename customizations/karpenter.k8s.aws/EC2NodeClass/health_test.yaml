tests:
  - input: {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass}
    healthStatus: {status: Progressing, reason: Pending, message: 'waiting for its images, subnets and security groups'}
  - input: {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, status: {conditions: [{type: Ready, status: 'True'}]}}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
  - input:
      apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      status:
        conditions: [{type: Ready, status: 'False'}, {type: SubnetsReady, status: 'False', reason: SubnetsNotFound}]
    healthStatus: {status: Degraded, reason: NotReady, message: 'cannot launch nodes: SubnetsNotFound'}
  - input: {apiVersion: karpenter.k8s.aws/v1beta1, kind: EC2NodeClass, status: {subnets: [{id: a}]}}
    healthStatus: {status: Healthy, reason: Ready, message: ready}
