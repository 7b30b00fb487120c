apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: SecurityGroupRule
metadata:
  name: web-metrics
spec:
  forProvider:
    region: us-east-1
    securityGroupIdRef:
      name: web
    type: ingress
    protocol: tcp
    fromPort: 9100
    toPort: 9100
    cidrBlock: 10.0.0.0/16
    description: Metrics
