apiVersion: v1
kind: Secret
metadata:
  name: healthkit.shop.1-486373a1.1
  namespace: stored-v2
  labels:
    healthkit/history: shop
type: healthkit/revision
immutable: true
data:
  part: H4sIAAAAAAAAA32OPWvEMAyG/4vmHCR3yaXJel07FbqUG15iOZgmtrFEWgj577Wht5XbJD16P3baOIkLnsamIsGiNFLbdYNFX9szMF3NYLq67y62fZmGGr1tqaIV3lkWFRo/d0J0Hw8b2prMv5w3eX7nKbGWf1YYKGjcyWPlzJYwO59RWSViKjfRkNictjMduY0m5+fXP1WEyHdIxRX+xD9Y48J0HNWT+Fvw1s1viP83EFbNCfKsxEOSeGFIwU0OvR+/6SEv6TkBAAA=
