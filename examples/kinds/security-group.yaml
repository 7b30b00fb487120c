apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: web
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    groupName: web
    description: Web servers
    ingress:
      - ipProtocol: tcp
        fromPort: 443
        toPort: 443
        ipRanges:
          - cidrIp: 10.0.0.0/16
    egress:
      - ipProtocol: "-1"
        ipRanges:
          - cidrIp: 0.0.0.0/0
