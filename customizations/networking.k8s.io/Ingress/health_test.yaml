tests:
  - name: new
    healthStatus:
      status: Progressing
      reason: NoAddress
      message: 'no address published yet; if its controller never publishes one, annotate it healthkit/address: optional'
    input: {apiVersion: networking.k8s.io/v1, kind: Ingress}
  - name: no address
    healthStatus:
      status: Progressing
      reason: NoAddress
      message: 'no address published yet; if its controller never publishes one, annotate it healthkit/address: optional'
    input: {apiVersion: networking.k8s.io/v1, kind: Ingress, status: {loadBalancer: {ingress: []}}}
  - name: an optional address
    healthStatus: {status: Healthy, reason: AddressOptional, message: 'no address, and none is required'}
    input: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {annotations: {healthkit/address: optional}}}
  - name: published
    healthStatus: {status: Healthy, reason: Published, message: 'at 192.0.2.1, lb.example.com'}
    input:
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      status: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: lb.example.com}]}}
  - name: an empty entry
    healthStatus: {status: Healthy, reason: Published, message: admitted by its controller}
    input: {apiVersion: networking.k8s.io/v1, kind: Ingress, status: {loadBalancer: {ingress: [{}]}}}
  - name: a failed port
    healthStatus:
      status: Degraded
      reason: PortError
      message: 'port 443 of its load balancer failed: example.com/Taken'
      terminal: false
      blocking: true
    input:
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      status: {loadBalancer: {ingress: [{ip: 192.0.2.1, ports: [{port: 443, error: example.com/Taken}]}]}}
