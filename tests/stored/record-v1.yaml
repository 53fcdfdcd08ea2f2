apiVersion: v1
kind: ConfigMap
metadata:
  name: healthkit.shop
  namespace: stored-v1
  labels:
    healthkit/record: shop
  annotations:
    healthkit/writer: laptop/4242/a1b2c3
data:
  checksum: 605fa3e2cc145c697a0669891b7fe031f06dd58326d8b15d342d43ef72790773
  state.json: '{"operation":{"id":"cfd4337b","command":"sync","digest":"374bcbe9fffa52ecafb39c08cdea6e544ff0ea9d6df4dce2fcc11b609a334560","started":"2026-12-25T04:15:32Z","phase":"Running","finished":"","attempt":1,"step":"Sync, wave 0","done":["PreSync/-1","PreSync/0"],"runs":{"PreSync/0":{"object":["v1","Secret","stored-v1","login"],"hook":true,"token":"cfd4337b/PreSync/1","state":"Succeeded","uid":"f4993def-6c2f-4ac5-8ba7-2f116027fe06","holdsTtl":false,"reason":"NoStatus","message":""},"PreSync/1":{"object":["batch/v1","Job","stored-v1","migrate-cfd4337b-presync-1-1"],"hook":true,"token":"cfd4337b/PreSync/1","state":"Succeeded","uid":"80c2d930-a66f-4b44-bb56-f188bb71c05a","holdsTtl":false,"reason":"Complete","message":"1 of 1 completions"}},"failure":null},"leftovers":[],"deleteHooks":["ConfigMap/farewell"]}'
  version: '1'
binaryData:
  inventory.json.gz: H4sIAAAAAAAAA12NsQ6DMAxE/yVzrCYQAszdKnXqiBjiYFOkNqAkrdS/L2Rk8smn924YxFcLKR7kI+U9pLxGmqA8X+u8hP2y6ft6IgbrKwbjfAMduhYq1tqqqmVSVkjQMscPSXavRKMcBLrsn5diuq14cr+XObpM4Hkydd0ibJHSL3jQcNSd8tXU1wqctfskGgOIjQXWXYfYaq8aJ6Q6LRbzdQ28zHe3nRYT5byEOe3xIAtU+HH8A0vnzB8GAQAA
