# The record and the Jobs that the first release left when it was killed. Never regenerate this file.
kind: ConfigMap
apiVersion: v1
metadata:
  name: healthkit.shop
  namespace: stored-both-running
  labels:
    healthkit/record: shop
data:
  checksum: 5d5e8c7130f56a98f0c33dd1a7080dba680676fea013ef0fbee4b223008a3a67
  state.json: '{"operation":{"id":"492b92ea","command":"sync","digest":"5e0c4b219654a96e0bdf6cbc5814c10a761d0dcfeab61fc095c9e5404b211fb3","started":"2026-12-25T09:22:28Z","phase":"Running","finished":"","attempt":1,"step":"PreSync, wave 0","done":[],"runs":{"PreSync/0":{"object":["batch/v1","Job","stored-both-running","01-migrate"],"hook":true,"token":"492b92ea/PreSync/1","state":"Running","uid":"db64a24e-20dc-4cde-b9f5-c4aa86ea9522","holdsTtl":false,"reason":"","message":""},"PreSync/1":{"object":["batch/v1","Job","stored-both-running","02-seed"],"hook":true,"token":"492b92ea/PreSync/1","state":"Running","uid":"cf7334e7-ece8-4889-96a2-a1e7b4a4e891","holdsTtl":false,"reason":"","message":""}},"failure":null},"leftovers":[],"deleteHooks":[]}'
  version: '1'
binaryData:
  inventory.json.gz: H4sIAAAAAAAAA42NOw7DIBAF70LNKgavbbhCrmC5WOD5IyW2BDjnD3WqNKM3r5l5VkFq3B8fo7R6XqGx1CsjUbjqTvk+z+Pc2tsZeh9bloomKYwslkG2S5E4JlDw60CRRdwI8YO1Sne65ht6lVfBov8vWSpAaiuuU98zJkKEI3bOkx/FkhhMgYXhvPnJLF9EGozt0gAAAA==
---
apiVersion: batch/v1
kind: Job
metadata:
  name: 01-migrate
  namespace: stored-both-running
  uid: db64a24e-20dc-4cde-b9f5-c4aa86ea9522
  annotations:
    healthkit/owner: stored-both-running/shop
    healthkit/run: 492b92ea/PreSync/1
    helm.sh/hook: pre-install,pre-upgrade
---
apiVersion: batch/v1
kind: Job
metadata:
  name: 02-seed
  namespace: stored-both-running
  uid: cf7334e7-ece8-4889-96a2-a1e7b4a4e891
  annotations:
    healthkit/owner: stored-both-running/shop
    healthkit/run: 492b92ea/PreSync/1
    helm.sh/hook: pre-install,pre-upgrade
