apiVersion: platform.example.org/v1
kind: Network
metadata:
  name: shop
  namespace: payments
spec:
  block: 42
