# Any order works: each resource waits for what it refers to.
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Instance
metadata:
  name: web
spec:
  forProvider:
    region: us-east-1
    imageId: ami-0abcdef1234567890
    instanceType: t2.medium
    subnetIdRef:
      name: app
    securityGroupRefs:
      - name: web
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: web
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: demo
    groupName: web
    description: HTTPS from inside the VPC
    ingress:
      - ipProtocol: tcp
        fromPort: 443
        toPort: 443
        ipRanges:
          - cidrIp: 10.42.0.0/16
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: app
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: demo
    cidrBlock: 10.42.1.0/24
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: VPC
metadata:
  name: demo
spec:
  forProvider:
    region: us-east-1
    cidrBlock: 10.42.0.0/16
    tags:
      team: platform
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: User
metadata:
  name: deployer
spec:
  forProvider:
    path: /ci/
