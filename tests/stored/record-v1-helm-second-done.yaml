# The record and the Jobs that the first release left when it was killed. Never regenerate this file.
kind: ConfigMap
apiVersion: v1
metadata:
  name: healthkit.shop
  namespace: stored-second-done
  labels:
    healthkit/record: shop
data:
  checksum: 20f90806cda34b3bbc79ab995193d49bd52728a2cafd57587b72fd005fe8d6de
  state.json: '{"operation":{"id":"bd6d5244","command":"sync","digest":"d0fa7ee90dd015691d03058785d21c8fee477178c97b92aeb54bca9a8200c234","started":"2026-12-25T09:22:36Z","phase":"Running","finished":"","attempt":1,"step":"PreSync, wave 0","done":[],"runs":{"PreSync/0":{"object":["batch/v1","Job","stored-second-done","01-migrate"],"hook":true,"token":"bd6d5244/PreSync/1","state":"Running","uid":"0caaa8ad-30f0-4dd6-b326-a09e7a1d61d1","holdsTtl":false,"reason":"","message":""},"PreSync/1":{"object":["batch/v1","Job","stored-second-done","02-seed"],"hook":true,"token":"bd6d5244/PreSync/1","state":"Succeeded","uid":"539819ec-d34d-4007-be91-f405b7d490ab","holdsTtl":false,"reason":"Complete","message":"1 of 1 completions"}},"failure":null},"leftovers":[],"deleteHooks":[]}'
  version: '1'
binaryData:
  inventory.json.gz: H4sIAAAAAAAAA42NMQ7DIBAE/+KaUw6DwXwhX7BcHNyRREqMBDjvD0qZKs1qd4qdbZsi9XS/vPWkpmuJI1svVRiapHIwcDlkQNTwetwq9e9IRLQSg8GMYJkdRDM7IAziSbPTPO5Q9XqKyvRssqu/RfMAwqMtJqw6SAI2lsEieogSNGSLS/RsA1L8sewfemsxx9AAAAA=
---
apiVersion: batch/v1
kind: Job
metadata:
  name: 01-migrate
  namespace: stored-second-done
  uid: 0caaa8ad-30f0-4dd6-b326-a09e7a1d61d1
  annotations:
    healthkit/owner: stored-second-done/shop
    healthkit/run: bd6d5244/PreSync/1
    helm.sh/hook: pre-install,pre-upgrade
---
apiVersion: batch/v1
kind: Job
metadata:
  name: 02-seed
  namespace: stored-second-done
  uid: 539819ec-d34d-4007-be91-f405b7d490ab
  annotations:
    healthkit/owner: stored-second-done/shop
    healthkit/run: bd6d5244/PreSync/1
    helm.sh/hook: pre-install,pre-upgrade
