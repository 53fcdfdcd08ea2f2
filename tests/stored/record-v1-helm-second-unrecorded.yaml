# The record and the Jobs that the first release left when it was killed. Never regenerate this file.
kind: ConfigMap
apiVersion: v1
metadata:
  name: healthkit.shop
  namespace: stored-second-unrecorded
  labels:
    healthkit/record: shop
data:
  checksum: 6c2ba0279c4838d8b6d01b2052b1053a37fffc764d1ef933868bbc1536005300
  state.json: '{"operation":{"id":"44505f0f","command":"sync","digest":"307b953f1932506efbf135de6e07f994e0db8275920af636642be8797aa95b69","started":"2026-12-25T09:26:15Z","phase":"Running","finished":"","attempt":1,"step":"PreSync, wave 0","done":[],"runs":{"PreSync/0":{"object":["batch/v1","Job","stored-second-unrecorded","01-migrate"],"hook":true,"token":"44505f0f/PreSync/1","state":"Running","uid":"f73df842-ab00-4f4d-a45a-ec866920de37","holdsTtl":false,"reason":"","message":""},"PreSync/1":{"object":["batch/v1","Job","stored-second-unrecorded","02-seed"],"hook":true,"token":"44505f0f/PreSync/1","state":"Intended","uid":"","holdsTtl":false,"reason":"","message":""}},"failure":null},"leftovers":[],"deleteHooks":[]}'
  version: '1'
binaryData:
  inventory.json.gz: H4sIAAAAAAAAA5WNwQ7CMAxD/6XnRmRd2cYv8AtTD2mTAhKsUtrt+ykcuHOxnm3JXlcTqaX76RiMNdcSu9ZWVBiqpLIx7Jt2UBbuFQ7wetyUmnST55Hz4h1QRASfPQP5M4GkZZouDlnG2Vi0TXexmZ5Vgv3zzvX4S7+dj4TwBrVjjRa3AAAA
---
apiVersion: batch/v1
kind: Job
metadata:
  name: 01-migrate
  namespace: stored-second-unrecorded
  uid: f73df842-ab00-4f4d-a45a-ec866920de37
  annotations:
    healthkit/owner: stored-second-unrecorded/shop
    healthkit/run: 44505f0f/PreSync/1
    helm.sh/hook: pre-install,pre-upgrade
---
apiVersion: batch/v1
kind: Job
metadata:
  name: 02-seed
  namespace: stored-second-unrecorded
  uid: f6fdc6ee-1cdd-41ef-bf83-9fa8f872c5bd
  annotations:
    healthkit/owner: stored-second-unrecorded/shop
    healthkit/run: 44505f0f/PreSync/1
    helm.sh/hook: pre-install,pre-upgrade
