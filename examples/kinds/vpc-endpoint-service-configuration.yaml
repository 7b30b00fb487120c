apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: VPCEndpointServiceConfiguration
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    acceptanceRequired: true
    networkLoadBalancerARNs:
      - arn:aws:elasticloadbalancing:us-east-1:123456789012:loadbalancer/net/orders/0123456789abcdef
