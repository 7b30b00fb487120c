apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: VPCPeeringConnection
metadata:
  name: main-to-standby
spec:
  forProvider:
    region: us-east-1
    vpcIDRef:
      name: main
    peerVPCIDRef:
      name: standby
    peerRegion: us-west-2
    acceptRequest: true
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: VPC
metadata:
  name: standby
spec:
  forProvider:
    region: us-west-2
    cidrBlock: 10.200.0.0/16
