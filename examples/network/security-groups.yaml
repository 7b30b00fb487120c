# Each tier talks only to the next, so the groups refer to each other. A group without egress rules lets nothing out.
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: shop-proxy
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    groupName: shop-proxy
    description: Public entry point
    ingress:
      - ipProtocol: tcp
        fromPort: 443
        toPort: 443
        ipRanges:
          - cidrIp: 0.0.0.0/0
    egress:
      - ipProtocol: tcp
        fromPort: 8080
        toPort: 8080
        userIdGroupPairs:
          - groupIdRef:
              name: shop-app
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: shop-app
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    groupName: shop-app
    description: Application servers
    ingress:
      - ipProtocol: tcp
        fromPort: 8080
        toPort: 8080
        userIdGroupPairs:
          - groupIdRef:
              name: shop-proxy
    egress:
      - ipProtocol: tcp
        fromPort: 5432
        toPort: 5432
        userIdGroupPairs:
          - groupIdRef:
              name: shop-database
      - ipProtocol: tcp
        fromPort: 443
        toPort: 443
        ipRanges:
          - cidrIp: 0.0.0.0/0
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: SecurityGroup
metadata:
  name: shop-database
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    groupName: shop-database
    description: Database servers
    ingress:
      - ipProtocol: tcp
        fromPort: 5432
        toPort: 5432
        userIdGroupPairs:
          - groupIdRef:
              name: shop-app
---
# A rule with a spec of its own, as another team might add. The group's spec leaves it alone.
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: SecurityGroupRule
metadata:
  name: shop-app-metrics
spec:
  forProvider:
    region: us-east-1
    securityGroupIdRef:
      name: shop-app
    type: ingress
    protocol: tcp
    fromPort: 9100
    toPort: 9100
    cidrBlock: 10.20.0.0/16
    description: Metrics
