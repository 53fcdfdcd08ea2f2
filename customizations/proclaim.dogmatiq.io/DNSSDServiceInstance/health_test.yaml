tests:
  - input: {apiVersion: proclaim.dogmatiq.io/v1, kind: DNSSDServiceInstance, status: {conditions: [{type: Discoverable, status: "False", reason: LookupResultOutOfSync}]}}
    healthStatus: {status: Progressing, reason: NotDiscoverable, message: "waiting for DNS to show its records"}
  - input: {apiVersion: proclaim.dogmatiq.io/v1, kind: DNSSDServiceInstance, status: {conditions: [{type: Adopted, status: "False", reason: InstanceIgnored, message: no provider}]}}
    healthStatus: {status: Degraded, reason: NotAdopted, message: "no provider"}
  - input: {apiVersion: proclaim.dogmatiq.io/v1, kind: DNSSDServiceInstance, status: {conditions: [{type: Advertised, status: "False", reason: AdvertiseError, message: throttled}, {type: Discoverable, status: "True"}]}}
    healthStatus: {status: Degraded, reason: Error, message: "throttled"}
  - input: {apiVersion: proclaim.dogmatiq.io/v1, kind: DNSSDServiceInstance, status: {conditions: [{type: Discoverable, status: "True"}]}}
    healthStatus: {status: Healthy, reason: Discovered}
