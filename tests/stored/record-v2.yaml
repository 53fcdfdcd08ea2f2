apiVersion: v1
kind: ConfigMap
metadata:
  name: healthkit.shop
  namespace: stored-v2
  labels:
    healthkit/record: shop
  annotations:
    healthkit/writer: laptop/4242/a1b2c3
data:
  checksum: 60cb25a9b32aaa5a87fbab5ea85a0475c00c526a8d9eb6603871433634934ff1
  state.json: '{"operation":{"id":"34c2eec4","command":"sync","digest":"","started":"2026-12-25T10:01:44Z","phase":"Running","finished":"","attempt":1,"step":"Sync, wave 0","done":[],"runs":{},"failure":null,"revision":3,"rollbackOf":1,"timeline":[["Validate",0.02,0.14,true]]},"leftovers":[],"deleteHooks":[],"history":{"limit":5,"revisions":[{"number":1,"label":"v1","phase":"Succeeded","started":"2026-12-25T10:01:37Z","finished":"2026-12-25T10:01:38Z","rollbackOf":0,"manifests":{"name":"healthkit.shop.1-486373a1","parts":1,"checksum":"bf4f87206322f8066047349b106e331db4f3f219155dde5e88ecc5e8123d15d1","created":"2026-12-25T10:01:38Z"}},{"number":2,"label":"v2","phase":"Failed","started":"2026-12-25T10:01:41Z","finished":"2026-12-25T10:01:43Z","rollbackOf":0,"manifests":{"name":"healthkit.shop.2-09e55171","parts":1,"checksum":"d0827b1180d754437291fa3a9922f7ba2e31834a99e871b9b02957546d47e2d6","created":"2026-12-25T10:01:42Z"}},{"number":3,"label":"v1","phase":"Running","started":"2026-12-25T10:01:44Z","finished":"","rollbackOf":1,"manifests":{"name":"healthkit.shop.1-486373a1","parts":1,"checksum":"bf4f87206322f8066047349b106e331db4f3f219155dde5e88ecc5e8123d15d1","created":"2026-12-25T10:01:38Z"}}],"dueRollback":{"target":1,"syncId":"35d05576","digest":"f65218d1d3cb757e4d5a8ebe0b8deb886e70f5024d62162efa71fdbd479318e9","step":"Sync, wave 1","failure":{"reason":"BackoffLimitExceeded","message":"Job/broken: Job has reached the specified backoff limit; Pod/broken-n4rp5: container \"main\" exited with code 1","timedOut":false}}}}'
  version: '2'
binaryData:
  inventory.json.gz: H4sIAAAAAAAAA23OsW7DMAwE0H/RLCKiJNPx3K1Ap46BB1EmHaOBVdhKvr9qkinIwrvpHU8nc0NjzbfkTWorey2bTHDzrV/KvKwtI3Z01NTBkRJBHKLAgIIgolOPPvCEwVhnNV12sXW7isXRPuWPsuoyf6XfF3yXWpd13lvtlDJiSJCyeIjZ9813GZRiEvaOcvTvfE41nw/3lc/CLz5v5Uf+vxds+NAHmAgVIrm2oxxAXMe9I2EWNRaf+uP6cfwDpupMRBoBAAA=
